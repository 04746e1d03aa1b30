// Package remote runs commands on a machine by SSH, and rides out short drops of the connection.
package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/retry"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

const (
	// answerTimeout is how long a machine may stay silent, in a handshake or after a keep-alive.
	answerTimeout   = 30 * time.Second
	keepAlivePeriod = 10 * time.Second
	reconnectPause  = 250 * time.Millisecond

	// Neither sshd nor sudo puts all of these on PATH.
	pathSetting = "PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin\n"
)

var (
	// ErrUnreachable means that the connection dropped, and could not be made again in time.
	ErrUnreachable = errors.New("the connection was lost")
	errDropped     = errors.New("the connection dropped")
)

// A Client reaches one machine.
type Client struct {
	Address string // host:port
	Config  ssh.ClientConfig
	// Patience is how long a dropped connection may stay down.
	Patience time.Duration
	// Sudo makes commands run as root, for a user who is not.
	Sudo bool
	Say  func(format string, args ...any)

	mu         sync.Mutex
	connection *ssh.Client
}

// Connect makes one try to log in.
func (c *Client) Connect(ctx context.Context) error {
	_, err := c.connected(ctx)
	return err
}

func (c *Client) connected(ctx context.Context) (*ssh.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.connection != nil {
		return c.connection, nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.Address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	transport, channels, requests, err := ssh.NewClientConn(socket, c.Address, &c.Config)
	if err != nil {
		return nil, fmt.Errorf("logging in to %s as %s: %w", c.Address, c.Config.User, err)
	}
	c.connection = ssh.NewClient(transport, channels, requests)
	go c.keepAlive(c.connection)
	return c.connection, nil
}

// keepAlive closes a connection that has gone silent, on which commands would wait for ever.
func (c *Client) keepAlive(connection *ssh.Client) {
	for {
		time.Sleep(keepAlivePeriod)
		silence := time.AfterFunc(answerTimeout, func() { connection.Close() })
		_, _, err := connection.SendRequest("keepalive@openssh.com", true, nil)
		silence.Stop()
		if err != nil {
			c.drop(connection)
			return
		}
	}
}

func (c *Client) drop(connection *ssh.Client) {
	connection.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.connection == connection {
		c.connection = nil
	}
}

// Close ends the connection. A later command would make a new one.
func (c *Client) Close() {
	c.mu.Lock()
	connection := c.connection
	c.mu.Unlock()
	if connection != nil {
		c.drop(connection)
	}
}

// use calls do with a connection, and again with a new one whenever it drops.
// It gives up once drops have followed each other, with no steady connection between, for longer than Patience.
func (c *Client) use(ctx context.Context, do func(*ssh.Client) error) error {
	troubleSince := time.Now()
	for {
		var connection *ssh.Client
		err := retry.For(ctx, c.Patience-time.Since(troubleSince), func() (err error) {
			connection, err = c.connected(ctx)
			if errors.Is(err, ErrHostKey) {
				return retry.Final(err)
			}
			return err
		})
		if err == nil {
			started := time.Now()
			err = do(connection)
			if !errors.Is(err, errDropped) {
				return err
			}
			c.drop(connection)
			if time.Since(started) > min(keepAlivePeriod, c.Patience/2) {
				troubleSince = time.Now()
			}
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, ErrHostKey):
			return err
		case !errors.Is(err, errDropped) || time.Since(troubleSince) > c.Patience:
			return fmt.Errorf("%w: %s did not come back within --reconnect-timeout=%s: %w", ErrUnreachable, c.Address, c.Patience, err)
		}
		c.Say("the connection to %s dropped; connecting again", c.Address)
		time.Sleep(reconnectPause)
	}
}

// A Command is a script for sh. It is run again after a drop, so running it twice must do no harm.
type Command struct {
	Script string
	// Args are the script's $1, $2 and so on. All text that varies goes here, and none in the script.
	Args []string
	// Stdin, if set, gives the input of each try.
	Stdin func() io.Reader
	// Stdout reads the output of each try, to its end.
	Stdout func(io.Reader) error
}

// Output runs a script, and gives what it printed.
func (c *Client) Output(ctx context.Context, script string, args ...string) (string, error) {
	var output []byte
	err := c.Run(ctx, Command{Script: script, Args: args, Stdout: func(stdout io.Reader) (err error) {
		output, err = io.ReadAll(stdout)
		return err
	}})
	return string(output), err
}

// Run runs a command to its end. If it fails, the error holds what it wrote to stderr.
func (c *Client) Run(ctx context.Context, command Command) error {
	argv := append([]string{"sh", "-euc", pathSetting + command.Script, "sh"}, command.Args...)
	if c.Sudo {
		argv = append([]string{"sudo", "-n"}, argv...)
	}
	return c.use(ctx, func(connection *ssh.Client) error {
		// Closing only the session would wait for a machine that may be silent.
		defer context.AfterFunc(ctx, func() { c.drop(connection) })()
		return runOnce(connection, shellword.Join(argv), command)
	})
}

func runOnce(connection *ssh.Client, line string, command Command) error {
	session, err := connection.NewSession()
	if err != nil {
		return fmt.Errorf("%w: %w", errDropped, err)
	}
	defer session.Close()
	var stderr bytes.Buffer
	session.Stderr = &stderr
	if command.Stdin != nil {
		session.Stdin = command.Stdin()
	}
	stdout, err := session.StdoutPipe()
	if err != nil {
		return err
	}
	if err := session.Start(line); err != nil {
		return fmt.Errorf("%w: %w", errDropped, err)
	}
	var readErr error
	if command.Stdout != nil {
		readErr = command.Stdout(stdout)
	}
	// Output that is cut short is explained by how the command ended.
	if readErr != nil && !errors.Is(readErr, io.ErrUnexpectedEOF) {
		return readErr
	}
	_, _ = io.Copy(io.Discard, stdout) // Wait reports a drop.
	err = session.Wait()
	if exit, ended := errors.AsType[*ssh.ExitError](err); ended {
		return fmt.Errorf("exit status %d: %s", exit.ExitStatus(), strings.TrimSpace(stderr.String()))
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errDropped, err)
	}
	return readErr
}

// Forward carries each connection that the listener accepts to an address as the machine sees it, until the listener is closed.
func (c *Client) Forward(listener net.Listener, address string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer near.Close()
			err := c.use(context.Background(), func(connection *ssh.Client) error { return relay(connection, near, address) })
			if err != nil {
				c.Say("warning: the tunnel to %s: %v", address, err)
			}
		}()
	}
}

func relay(connection *ssh.Client, near net.Conn, address string) error {
	far, err := connection.Dial("tcp", address)
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errDropped, err)
	}
	// Either side sees a failure as the end of its connection.
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near)
	}()
	_, _ = io.Copy(near, far)
	return nil
}
