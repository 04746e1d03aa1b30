// Package cloud is what kubetest2-vm asks of a cloud, whichever it is.
package cloud

import (
	"context"
	"errors"
	"time"
)

// Every VM carries these labels, so that it can be found when its id was never learnt.
const (
	NameLabel = "prowgrid-vm"
	RunLabel  = "prowgrid-run"
)

// ErrUnconfirmed marks a request for a VM whose outcome is unknown: the VM may exist, or may yet appear.
var ErrUnconfirmed = errors.New("the request for the VM was not confirmed")

// ErrUnknownVM is a cloud's answer both for a VM that is long gone and for one of another account.
var ErrUnknownVM = errors.New("these credentials know no such VM")

// A Request describes one VM.
type Request struct {
	// Name is unique, and a valid name and label value in every cloud.
	Name string
	// Run is the value of RunLabel.
	Run string
	// Token is a UUID. However often a request is sent with it, the cloud makes one VM.
	Token string

	Image        string
	ImageProject string
	Arch         string
	MachineType  string
	DiskType     string
	DiskGB       int
	// Lifetime is when the VM deletes itself, whatever has become of the deployer.
	Lifetime time.Duration

	User      string
	PublicKey string // one line, as in authorized_keys
	UserData  []byte
}

// A Provider is one zone or region of a cloud.
type Provider interface {
	// Create asks for a VM, and gives its id. Its error wraps ErrUnconfirmed unless it is certain that no VM was made.
	Create(context.Context, Request) (id string, err error)
	// Address gives the VM's public address, or "" while it is starting. A VM that has stopped is an error.
	Address(ctx context.Context, id string) (string, error)
	// Find lists the VMs that have this label, and are not yet deleted.
	Find(ctx context.Context, label, value string) (ids []string, err error)
	// Console gives what the VM has written to its serial port.
	Console(ctx context.Context, id string) ([]byte, error)
	// Delete removes the VM and its disk. A VM that is known to be gone is no error.
	Delete(ctx context.Context, id string) error
}
