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

// Emulated boots, under QEMU and with no KVM, the folder that hack/vm/image.sh wrote. The guest's own cloud-init reads the user data.
// The disk is left unchanged, and the guest can reach nothing outside itself.
func Emulated(imageDir string) Boot {
	return func(guest Guest) (Machine, error) {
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
		seed := filepath.Join(m.dir, "seed")
		err = errors.Join(
			os.Mkdir(seed, 0o700),
			os.WriteFile(filepath.Join(seed, "meta-data"), []byte("instance-id: "+filepath.Base(m.dir)+"\n"), 0o600),
			os.WriteFile(filepath.Join(seed, "user-data"), guest.UserData, 0o600),
			// An emulated processor takes minutes to make an RSA key. The image lacks the locale that cloud-init would set.
			os.WriteFile(filepath.Join(seed, "vendor-data"), []byte("#cloud-config\nssh_genkeytypes: [ed25519]\nlocale: false\n"), 0o600),
		)
		if err != nil {
			return nil, errors.Join(err, os.RemoveAll(m.dir))
		}
		command := exec.Command("qemu-system-x86_64",
			"-accel", "tcg,thread=multi", "-machine", "q35", "-smp", "2", "-m", "3072",
			"-cpu", "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+aes,+pclmulqdq",
			"-nodefaults", "-display", "none", "-no-reboot", "-serial", "file:"+filepath.Join(m.dir, "console"),
			"-kernel", "vmlinuz", "-initrd", "initrd", "-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off ds=nocloud",
			"-drive", "file=disk.raw,format=raw,if=virtio,snapshot=on",
			"-drive", "file.driver=vvfat,file.dir="+seed+",file.label=CIDATA,format=raw,if=virtio,readonly=on",
			"-netdev", fmt.Sprintf("user,id=n,restrict=on,hostfwd=tcp:%s-10.0.2.15:22", m.address),
			"-device", "virtio-net-pci,netdev=n,romfile=", "-device", "virtio-rng-pci",
		)
		command.Dir = imageDir
		command.Stderr = os.Stderr
		m.child, err = startChild(command, 0)
		if err != nil {
			return nil, errors.Join(err, os.RemoveAll(m.dir))
		}
		return m, nil
	}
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
