//go:build linux

package cluster

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// startRelay joins the host to the sandbox. The listening socket was made on the host's loopback, and stays there;
// what this process dials is inside. TLS passes through untouched.
func (s *supervisor) startRelay(context.Context) error {
	if err := unix.Listen(portFD, unix.SOMAXCONN); err != nil {
		return fmt.Errorf("listening on 127.0.0.1:%d: %w", s.Port, err)
	}
	port := os.NewFile(portFD, "port")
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
			go relay(outer.(*net.TCPConn))
		}
	}()
	return nil
}

func relay(outer *net.TCPConn) {
	defer outer.Close()
	inner, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: innerAPIPort})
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
