package image

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// The pause program is assembled here, so that no compiler is needed. Every pod runs it twice:
// a Go program in its place would add megabytes and threads to what the density suite measures.

// Pause writes an image whose /pause waits for SIGINT or SIGTERM and exits 0, leaving no zombie meanwhile.
func Pause(file string) error {
	program, err := pauseProgram(runtime.GOARCH)
	if err != nil {
		return err
	}
	return files{"/pause": {mode: 0o755, content: program}}.
		write(file, PauseName, runtime.GOARCH, v1.Config{Entrypoint: []string{"/pause"}, User: "65535:65535"})
}

// instructionSet is what the program needs of a processor.
type instructionSet struct {
	machine                                    elf.Machine
	sigaction, sigprocmask, sigtimedwait, exit uint32
	// call makes a system call with constant arguments.
	call func(number uint32, args [4]uint32) []byte
	// retry repeats a call for as long as it fails.
	retry func(call []byte) []byte
	// unlessArguments skips the code if the program was given any.
	unlessArguments func(code []byte) []byte
}

var (
	le = binary.LittleEndian

	instructionSets = map[string]instructionSet{
		"amd64": {
			machine: elf.EM_X86_64, sigaction: 13, sigprocmask: 14, sigtimedwait: 128, exit: 60,
			call: func(number uint32, args [4]uint32) []byte {
				code := le.AppendUint32([]byte{0xb8}, number)                        // mov eax, number
				for i, mov := range [][]byte{{0xbf}, {0xbe}, {0xba}, {0x41, 0xba}} { // mov edi, esi, edx, r10d
					code = le.AppendUint32(append(code, mov...), args[i])
				}
				return append(code, 0x0f, 0x05) // syscall
			},
			retry: func(call []byte) []byte {
				return append(call, 0x85, 0xc0, 0x78, byte(-len(call)-4)) // test eax, eax; js call
			},
			unlessArguments: func(code []byte) []byte {
				test := []byte{0x48, 0x83, 0x3c, 0x24, 0x01, 0x0f, 0x8f} // cmp qword [rsp], 1; jg past the code
				return append(le.AppendUint32(test, uint32(len(code))), code...)
			},
		},
		"arm64": {
			machine: elf.EM_AARCH64, sigaction: 134, sigprocmask: 135, sigtimedwait: 137, exit: 93,
			call: func(number uint32, args [4]uint32) []byte {
				code := le.AppendUint32(nil, 0xd2800008|number<<5) // movz x8, number
				for i, arg := range args {
					code = le.AppendUint32(code, 0xd2800000|arg&0xffff<<5|uint32(i)) // movz xi, low half
					code = le.AppendUint32(code, 0xf2a00000|arg>>16<<5|uint32(i))    // movk xi, high half, lsl 16
				}
				return le.AppendUint32(code, 0xd4000001) // svc 0
			},
			retry: func(call []byte) []byte {
				return le.AppendUint32(call, 0xb7f80000|uint32(-len(call)/4)&0x3fff<<5) // tbnz x0, 63, call
			},
			unlessArguments: func(code []byte) []byte {
				test := le.AppendUint32(nil, 0xf94003e0)                          // ldr x0, [sp]
				test = le.AppendUint32(test, 0xf100041f)                          // cmp x0, 1
				test = le.AppendUint32(test, 0x5400000c|uint32(len(code)/4+1)<<5) // b.gt past the code
				return append(test, code...)
			},
		},
	}
)

func pauseProgram(arch string) ([]byte, error) {
	cpu, ok := instructionSets[arch]
	if !ok {
		return nil, fmt.Errorf("a node runs on amd64 and arm64, not %s: pass --control-plane-only", arch)
	}
	const (
		sigint, sigterm, sigchld = 2, 15, 17
		sigIgn, sigBlock         = 1, 0
		sigsetSize               = 8

		// The file is one segment: two headers, a sigaction, a signal set, then the code.
		base, headerSize, segmentHeaderSize = 0x400000, 64, 56
		actionAt                            = base + headerSize + segmentHeaderSize
		signalsAt                           = actionAt + 32
		codeAt                              = signalsAt + sigsetSize
	)
	wait := bytes.Join([][]byte{
		// With SIGCHLD ignored, the kernel reaps the orphans of a pod that shares its process namespace.
		cpu.call(cpu.sigaction, [4]uint32{sigchld, actionAt, 0, sigsetSize}),
		cpu.call(cpu.sigprocmask, [4]uint32{sigBlock, signalsAt, 0, sigsetSize}),
		cpu.retry(cpu.call(cpu.sigtimedwait, [4]uint32{signalsAt, 0, 0, sigsetSize})),
	}, nil)
	// As with upstream's pause, "/pause -v" exits at once, which gives a probe something to run.
	code := append(cpu.unlessArguments(wait), cpu.call(cpu.exit, [4]uint32{})...)
	size := uint64(codeAt - base + len(code))
	start, err := binary.Append(nil, le, struct {
		Header  elf.Header64
		Segment elf.Prog64
		Action  [4]uint64
		Signals uint64
	}{
		elf.Header64{
			Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
			Type:  uint16(elf.ET_EXEC), Machine: uint16(cpu.machine), Version: uint32(elf.EV_CURRENT),
			Entry: codeAt, Phoff: headerSize, Ehsize: headerSize, Phentsize: segmentHeaderSize, Phnum: 1,
		},
		elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: base, Filesz: size, Memsz: size, Align: 0x10000},
		[4]uint64{sigIgn},
		1<<(sigint-1) | 1<<(sigterm-1),
	})
	return append(start, code...), err
}
