//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// startRelays joins the host to the sandbox. The listening sockets were made on the host's loopback, and stay there;
// what this process dials is inside. TLS passes through untouched.
func (s *supervisor) startRelays(context.Context) error {
	return errors.Join(
		startRelay(apiPortFD, &net.TCPAddr{IP: net.ParseIP(firstNode.address()), Port: innerAPIPort}),
		startRelay(schedulerPortFD, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: innerSchedulerPort}),
	)
}

func startRelay(fd int, target *net.TCPAddr) error {
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return fmt.Errorf("listening on the host for %s: %w", target, err)
	}
	port := os.NewFile(uintptr(fd), "port")
	defer port.Close()
	listener, err := net.FileListener(port)
	if err != nil {
		return err
	}
	go func() {
		for {
			outer, err := listener.Accept()
			if err != nil {
				// Out of descriptors, most likely, until some connections end.
				log.Printf("relay: %v", err)
				time.Sleep(100 * time.Millisecond)
				continue
			}
			go relay(outer.(*net.TCPConn), target)
		}
	}()
	return nil
}

func relay(outer *net.TCPConn, target *net.TCPAddr) {
	defer outer.Close()
	inner, err := net.DialTCP("tcp", nil, target)
	if err != nil {
		log.Printf("relay: %v", err)
		return
	}
	defer inner.Close()
	// A broken connection shows itself to both ends; there is nobody else to tell.
	go func() {
		_, _ = io.Copy(inner, outer)
		_ = inner.CloseWrite()
	}()
	_, _ = io.Copy(outer, inner)
}
