//go:build linux

package vmtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/internal/cloudtest"
)

// Faults are the ways in which a Cloud goes wrong.
type Faults struct {
	NoQuota, NoCapacity bool
	// Flaky answers the first request of each kind with 503.
	Flaky bool
	// LostReplies is how many requests for a VM are carried out, but have their connection closed with no reply.
	LostReplies int
	// NeverReply carries out a request for a VM, and holds back the reply until the client has gone.
	NeverReply bool
	// UnlistedFor is how many lists leave out a new VM, as an eventually consistent API may.
	UnlistedFor  int
	RefuseDelete bool
	// BusyPool is how many times Boskos has no free project.
	BusyPool int
}

// A VM is one that a Cloud was asked for.
type VM struct {
	ID                 string
	Image, MachineType string
	Labels             map[string]string
	// Lifetime is when Compute Engine would delete it.
	Lifetime time.Duration
	// DeletedOnPowerOff is EC2's shutdown behaviour.
	DeletedOnPowerOff bool
	Guest             Guest
	// SecurityGroup is the one that EC2 was asked for, if any.
	SecurityGroup string

	launched      time.Time
	publicAddress bool

	token   string
	machine Machine
	looks   int
	deleted bool
}

// Console is what the VM has written to its serial port.
func (vm *VM) Console() []byte { return vm.machine.Console() }

func (vm *VM) gone() bool { return vm.deleted || vm.DeletedOnPowerOff && !vm.machine.Running() }

// A Cloud is Compute Engine, EC2 and Boskos at one address. Operations take several looks to finish, as real ones do.
// Set its fields, then call Start.
type Cloud struct {
	Boot Boot
	// Images has the images and SSM parameters that exist.
	Images *cloudtest.Cloud
	Faults Faults
	// Link leads to the newest VM.
	Link *Link

	t      testing.TB
	server *httptest.Server

	mu         sync.Mutex
	vms        []*VM
	operations map[string]*operation
	asked      map[string]int
	lease      lease
}

// Start serves until the test ends, and then stops any machine that is left.
func (c *Cloud) Start(t testing.TB) *Cloud {
	c.t = t
	c.Link = NewLink(t)
	c.operations = map[string]*operation{}
	c.asked = map[string]int{}
	c.Images.Start(t)
	mux := http.NewServeMux()
	c.routeGCE(mux)
	c.routeBoskos(mux)
	images := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: c.Images.Host()})
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) { c.aws(w, r, images) })
	c.server = httptest.NewServer(mux)
	t.Cleanup(func() {
		c.server.Close()
		for _, vm := range c.vms {
			c.delete(vm)
		}
	})
	return c
}

// Env points the SDKs at the cloud, with fake credentials, as NAME=value.
func (c *Cloud) Env() []string {
	var env []string
	for name, value := range c.Images.Env(c.t) {
		env = append(env, name+"="+strings.Replace(value, c.Images.Host(), c.server.Listener.Addr().String(), 1))
	}
	return env
}

// Flags lead kubetest2-vm to the VM's sshd and, for gce, to Boskos.
func (c *Cloud) Flags(cloud string) []string {
	flags := []string{fmt.Sprintf("--ssh-port=%d", c.Link.Port())}
	if cloud == "gce" {
		flags = append(flags, "--boskos-location="+c.server.URL)
	}
	return flags
}

// SetFaults changes them while the cloud runs.
func (c *Cloud) SetFaults(faults Faults) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Faults = faults
}

// Age makes every VM so far older by this much.
func (c *Cloud) Age(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, vm := range c.vms {
		vm.launched = vm.launched.Add(-by)
	}
}

// AddStranger gives the account a VM that no deployer asked for.
func (c *Cloud) AddStranger(id string, labels map[string]string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.vms = append(c.vms, &VM{ID: id, Labels: labels, launched: time.Now(), machine: hungMachine{}})
}

// Made lists every VM so far, deleted or not.
func (c *Cloud) Made() []VM {
	c.mu.Lock()
	defer c.mu.Unlock()
	var made []VM
	for _, vm := range c.vms {
		made = append(made, *vm)
	}
	return made
}

// Left names the VMs that exist and the project that is leased.
func (c *Cloud) Left() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var left []string
	for _, vm := range c.vms {
		if !vm.gone() {
			left = append(left, "the VM "+vm.ID)
		}
	}
	if c.lease.owner != "" {
		left = append(left, "the lease of "+LeasedProject)
	}
	return left
}

// A handler runs with the cloud locked. If it returns true it has made a VM, and its reply may be lost.
type handler func(w http.ResponseWriter, r *http.Request) (madeVM bool)

func (c *Cloud) serve(kind string, handle handler, w http.ResponseWriter, r *http.Request) {
	reply := httptest.NewRecorder()
	c.mu.Lock()
	c.asked[kind]++
	var madeVM bool
	if c.Faults.Flaky && c.asked[kind] == 1 {
		reply.WriteHeader(http.StatusServiceUnavailable)
	} else {
		madeVM = handle(reply, r)
	}
	held := madeVM && c.Faults.NeverReply
	lost := madeVM && c.Faults.LostReplies > 0
	if lost {
		c.Faults.LostReplies--
	}
	c.mu.Unlock()

	if held {
		<-r.Context().Done()
	}
	if held || lost {
		panic(http.ErrAbortHandler) // This is how a handler closes its connection.
	}
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // A client that has gone needs no answer.
}

func (c *Cloud) route(mux *http.ServeMux, pattern string, handle handler) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { c.serve(pattern, handle, w, r) })
}

func (c *Cloud) start(vm *VM) {
	vm.launched = time.Now()
	var err error
	vm.machine, err = c.Boot(vm.Guest)
	if err != nil {
		c.t.Errorf("booting %s: %v", vm.ID, err)
		vm.machine = hungMachine{}
	}
	c.vms = append(c.vms, vm)
	c.Link.LeadTo(vm.machine)
}

func (c *Cloud) delete(vm *VM) {
	if vm.deleted {
		return
	}
	vm.deleted = true
	if err := vm.machine.Stop(); err != nil {
		c.t.Errorf("deleting %s: %v", vm.ID, err)
	}
}

func (c *Cloud) find(matches func(*VM) bool) *VM {
	for _, vm := range c.vms {
		if matches(vm) {
			return vm
		}
	}
	return nil
}

// listed gives the VMs that a list shows now.
func (c *Cloud) listed() []*VM {
	if c.Faults.UnlistedFor > 0 {
		c.Faults.UnlistedFor--
		return nil
	}
	return c.vms
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It goes to a buffer.
}
