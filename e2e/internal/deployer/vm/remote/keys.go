package remote

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"
)

// ErrHostKey means that the machine is not known to be the one that was meant.
var ErrHostKey = errors.New("host key not trusted")

// NewKey writes a new private key to a file, and gives its public half as a line of authorized_keys.
func NewKey(file string) (string, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return "", err
	}
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		return "", err
	}
	return KeyLine(key), os.WriteFile(file, pem.EncodeToMemory(block), 0o600)
}

// KeyLine is a public key as authorized_keys and known_hosts hold it.
func KeyLine(key ssh.PublicKey) string { return string(bytes.TrimSpace(ssh.MarshalAuthorizedKey(key))) }

// UseKey has the client log in with the key in a file. With no file it offers, as ssh does, the agent's keys and those in ~/.ssh.
func (c *Client) UseKey(file string) error {
	var signers []ssh.Signer
	if file == "" {
		signers = usualKeys()
	} else {
		signer, err := readKey(file)
		if err != nil {
			return fmt.Errorf("--ssh-key: %w", err)
		}
		signers = append(signers, signer)
	}
	if len(signers) == 0 {
		return errors.New("no SSH key: pass --ssh-key, or add one to ssh-agent")
	}
	c.Config.Auth = []ssh.AuthMethod{ssh.PublicKeys(signers...)}
	return nil
}

func readKey(file string) (ssh.Signer, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, fmt.Errorf("%s has a passphrase: add it to ssh-agent, and leave out the flag", file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a private key: %w", file, err)
	}
	return signer, nil
}

// usualKeys passes over what it cannot read, since any one key may do.
func usualKeys() []ssh.Signer {
	var signers []ssh.Signer
	if socket, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK")); err == nil {
		signers, _ = agent.NewClient(socket).Signers()
	}
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if signer, err := readKey(inSSHFolder(name)); err == nil {
			signers = append(signers, signer)
		}
	}
	return signers
}

func inSSHFolder(name string) string { return filepath.Join(os.Getenv("HOME"), ".ssh", name) }

// TrustKnownHosts has the client accept only the host keys in a file, by default ~/.ssh/known_hosts.
func (c *Client) TrustKnownHosts(file string) error {
	if file == "" {
		file = inSSHFolder("known_hosts")
	}
	const howToAdd = "log in once with ssh to add it, or pass --ssh-known-hosts"
	check, err := knownhosts.New(file)
	if err != nil {
		return fmt.Errorf("%w: %w; %s", ErrHostKey, err, howToAdd)
	}
	c.Config.HostKeyAlgorithms = algorithmsFor(knownKeys(check, c.Address)...)
	c.Config.HostKeyCallback = func(host string, address net.Addr, key ssh.PublicKey) error {
		err := check(host, address, key)
		mismatch, _ := errors.AsType[*knownhosts.KeyError](err)
		switch {
		case err == nil:
			return nil
		case mismatch == nil:
			return fmt.Errorf("%w: %w", ErrHostKey, err)
		case len(mismatch.Want) == 0:
			return fmt.Errorf("%w: %s has no key for this machine, which offers %s: %s",
				ErrHostKey, file, ssh.FingerprintSHA256(key), howToAdd)
		}
		known := mismatch.Want[0]
		return fmt.Errorf("%w: the machine offers %s, and %s:%d has %s: if it was reinstalled, replace that line",
			ErrHostKey, ssh.FingerprintSHA256(key), known.Filename, known.Line, ssh.FingerprintSHA256(known.Key))
	}
	return nil
}

// knownKeys lists the file's keys for an address. The library tells them only when it is shown a wrong one.
func knownKeys(check ssh.HostKeyCallback, address string) []ssh.PublicKey {
	wrong, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize)) // Any key of the right size is valid.
	mismatch, ok := errors.AsType[*knownhosts.KeyError](check(address, &net.TCPAddr{}, wrong))
	if !ok {
		return nil
	}
	var keys []ssh.PublicKey
	for _, known := range mismatch.Want {
		keys = append(keys, known.Key)
	}
	return keys
}

// algorithmsFor puts first the kinds of key that can be checked: a machine has several, and known_hosts often one.
func algorithmsFor(keys ...ssh.PublicKey) []string {
	var algorithms []string
	for _, key := range keys {
		if key.Type() == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		} else {
			algorithms = append(algorithms, key.Type())
		}
	}
	return append(algorithms, ssh.SupportedAlgorithms().HostKeys...)
}

// TrustOnly has the client accept one host key, given as by KeyLine.
func (c *Client) TrustOnly(line string) {
	c.Config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		if KeyLine(key) == strings.TrimSpace(line) {
			return nil
		}
		return fmt.Errorf("%w: the machine offers %s, which is not the key that the VM booted with", ErrHostKey, ssh.FingerprintSHA256(key))
	}
}
