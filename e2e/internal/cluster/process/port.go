//go:build linux

package process

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// ReservePort binds a loopback port, or any free one for 0, without listening on it.
// While the socket is open the kernel hands the port to nobody, yet a Go server that names it can listen there.
func ReservePort(port int) (socket *os.File, bound int, err error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, 0, fmt.Errorf("reserving a port: %w", err)
	}
	socket = os.NewFile(uintptr(fd), "port")
	err = errors.Join(
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1),
		unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}),
	)
	address, nameErr := unix.Getsockname(fd)
	if err := errors.Join(err, nameErr); err != nil {
		socket.Close()
		return nil, 0, fmt.Errorf("cannot use 127.0.0.1:%d: %w", port, err)
	}
	return socket, address.(*unix.SockaddrInet4).Port, nil
}
