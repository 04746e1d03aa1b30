//go:build linux

package vmtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

type emulatedMachine struct {
	*child
	dir     string
	address string
}

// An emulated processor takes minutes to make an RSA key. The image lacks the locale that cloud-init would set, and its disk never grows.
const vendorData = `#cloud-config
ssh_genkeytypes: [ed25519]
locale: false
growpart: {mode: "off"}
resize_rootfs: false
`

// imitateFirst is for the kernel's command line. It runs the seed's imitation before systemd starts.
const imitateFirst = `init=/bin/sh -- -euc "mount -r /dev/vdb1 /mnt; PATH=/usr/sbin:/usr/bin sh -eu /mnt/imitation; umount /mnt; exec /sbin/init"`

// Emulated boots the folder that hack/vm/image.sh wrote. The guest's own cloud-init reads the user data.
func Emulated(imageDir string, imitation Imitation) Boot {
	return func(guest Guest) (Machine, error) {
		seed := map[string]string{
			"meta-data":   "instance-id: emulated\n",
			"user-data":   string(guest.UserData),
			"vendor-data": vendorData,
			"imitation":   string(imitation),
		}
		return startQEMU(imageDir, seed, "qemu-system-x86_64", "-machine", "q35",
			"-cpu", "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+aes,+pclmulqdq",
			"-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off ds=nocloud "+imitateFirst)
	}
}

// EmulatedARM64 boots the folder that hack/vm/image-arm64.sh wrote.
func EmulatedARM64(imageDir string) Boot {
	return func(guest Guest) (Machine, error) {
		// Newer processors sign their pointers, which is slow to emulate.
		return startQEMU(imageDir, nil, "qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72",
			"-append", fmt.Sprintf("console=ttyAMA0 quiet mitigations=off user=%s key=%q", guest.User, guest.PublicKey))
	}
}

// startQEMU uses no KVM. The seed's files make a second disk. The image is left unchanged, and the guest can reach nothing outside itself.
func startQEMU(imageDir string, seed map[string]string, program string, args ...string) (Machine, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &emulatedMachine{address: free.Addr().String()}
	free.Close()
	m.dir, err = os.MkdirTemp("", "prowgrid-qemu-")
	if err != nil {
		return nil, err
	}
	seedDir := filepath.Join(m.dir, "seed")
	err = os.Mkdir(seedDir, 0o700)
	for name, content := range seed {
		err = errors.Join(err, os.WriteFile(filepath.Join(seedDir, name), []byte(content), 0o600))
	}
	command := exec.Command(program, append(args,
		"-accel", "tcg,thread=multi", "-smp", "2", "-m", "3072",
		"-nodefaults", "-display", "none", "-no-reboot", "-serial", "file:"+filepath.Join(m.dir, "console"),
		"-kernel", "vmlinuz", "-initrd", "initrd",
		"-drive", "file=disk.raw,format=raw,if=virtio,snapshot=on",
		"-drive", "file.driver=vvfat,file.dir="+seedDir+",file.label=CIDATA,format=raw,if=virtio,readonly=on",
		"-netdev", fmt.Sprintf("user,id=n,restrict=on,hostfwd=tcp:%s-10.0.2.15:22", m.address),
		"-device", "virtio-net-pci,netdev=n,romfile=", "-device", "virtio-rng-pci",
	)...)
	command.Dir = imageDir
	command.Stderr = os.Stderr
	if err == nil {
		m.child, err = startChild(command, 0)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(m.dir))
	}
	return m, nil
}

func (m *emulatedMachine) Dial() (net.Conn, error) {
	if !m.Running() {
		return nil, errors.New("the machine is off")
	}
	return net.Dial("tcp", m.address)
}

func (m *emulatedMachine) Console() []byte {
	text, _ := os.ReadFile(filepath.Join(m.dir, "console")) // QEMU may not have made it yet.
	return text
}

func (m *emulatedMachine) Stop() error {
	m.kill()
	return os.RemoveAll(m.dir)
}
