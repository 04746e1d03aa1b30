//go:build linux

package vmtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"

	"github.com/prowgrid/prowgrid/internal/cloudtest"
)

// An operation is done at the second wait on it.
type operation struct {
	name    string
	waits   int
	failure *compute.OperationErrorErrors
	finish  func()
}

func (o *operation) reply() compute.Operation {
	reply := compute.Operation{Kind: "compute#operation", Name: o.name, Status: "RUNNING"}
	if o.waits < 2 {
		return reply
	}
	reply.Status = "DONE"
	if o.failure != nil {
		reply.Error = &compute.OperationError{Errors: []*compute.OperationErrorErrors{o.failure}}
	}
	return reply
}

func gceError(w http.ResponseWriter, status int, reason, message string) bool {
	type body struct {
		Code    int                   `json:"code"`
		Message string                `json:"message"`
		Errors  []googleapi.ErrorItem `json:"errors"`
	}
	writeJSON(w, status, map[string]body{"error": {status, message, []googleapi.ErrorItem{{Reason: reason, Message: message}}}})
	return false
}

func gceNotFound(w http.ResponseWriter, resource string) bool {
	return gceError(w, http.StatusNotFound, "notFound", fmt.Sprintf("The resource '%s' was not found", resource))
}

func (c *Cloud) routeGCE(mux *http.ServeMux) {
	route := func(method, resource string, handle handler) {
		c.route(mux, method+" /compute/v1/projects/{project}/zones/{zone}/"+resource, func(w http.ResponseWriter, r *http.Request) bool {
			switch project := r.PathValue("project"); {
			case r.Header.Get("Authorization") != "Bearer fake":
				return gceError(w, http.StatusUnauthorized, "authError", "Request had invalid authentication credentials.")
			case project != OwnProject && project != LeasedProject:
				return gceError(w, http.StatusForbidden, "forbidden", "Required 'compute.instances.create' permission for "+project)
			}
			return handle(w, r)
		})
	}
	route("POST", "instances", c.insertInstance)
	route("GET", "instances", c.listInstances)
	route("GET", "instances/{name}", c.withInstance(func(w http.ResponseWriter, vm *VM) {
		vm.looks++
		writeJSON(w, http.StatusOK, gceInstance(vm))
	}))
	route("GET", "instances/{name}/serialPort", c.withInstance(func(w http.ResponseWriter, vm *VM) {
		writeJSON(w, http.StatusOK, compute.SerialPortOutput{Contents: string(vm.Console())})
	}))
	route("DELETE", "instances/{name}", c.withInstance(c.deleteInstance))
	route("POST", "operations/{name}/wait", func(w http.ResponseWriter, r *http.Request) bool {
		o := c.operations[r.PathValue("name")]
		if o == nil {
			return gceNotFound(w, r.URL.Path)
		}
		o.waits++
		if o.waits == 2 && o.finish != nil {
			o.finish()
		}
		writeJSON(w, http.StatusOK, o.reply())
		return false
	})
}

func (c *Cloud) withInstance(do func(http.ResponseWriter, *VM)) handler {
	return func(w http.ResponseWriter, r *http.Request) bool {
		vm := c.find(func(vm *VM) bool { return vm.ID == r.PathValue("name") && !vm.gone() })
		if vm == nil {
			return gceNotFound(w, r.URL.Path)
		}
		do(w, vm)
		return false
	}
}

var (
	gceName  = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	gceLabel = regexp.MustCompile(`^[-_a-z0-9]{0,63}$`)
)

func (c *Cloud) insertInstance(w http.ResponseWriter, r *http.Request) bool {
	// The same request id gives the same operation.
	name := "operation-insert-" + r.FormValue("requestId")
	if o := c.operations[name]; o != nil && r.FormValue("requestId") != "" {
		writeJSON(w, http.StatusOK, o.reply())
		return o.failure == nil
	}
	var asked compute.Instance
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil || len(asked.Disks) != 1 || !gceName.MatchString(asked.Name) {
		return gceError(w, http.StatusBadRequest, "invalid", "Invalid value for field 'resource'")
	}
	for _, value := range asked.Labels {
		if !gceLabel.MatchString(value) {
			return gceError(w, http.StatusBadRequest, "invalid", "Invalid value for field 'resource.labels'")
		}
	}
	if c.find(func(vm *VM) bool { return vm.ID == asked.Name && !vm.gone() }) != nil {
		return gceError(w, http.StatusConflict, "alreadyExists", "The resource already exists")
	}
	image := asked.Disks[0].InitializeParams.SourceImage
	isImage := func(i cloudtest.GCEImage) bool { return image == "projects/"+i.Project+"/global/images/"+i.Name }
	if !slices.ContainsFunc(c.Images.GCE, isImage) {
		return gceNotFound(w, image)
	}

	o := &operation{name: name}
	c.operations[name] = o
	switch {
	case c.Faults.NoQuota:
		o.failure = &compute.OperationErrorErrors{Code: "QUOTA_EXCEEDED", Message: "Quota 'CPUS' exceeded.  Limit: 24.0"}
	case c.Faults.NoCapacity:
		o.failure = &compute.OperationErrorErrors{
			Code: "ZONE_RESOURCE_POOL_EXHAUSTED", Message: "The zone does not have enough resources available to fulfill the request.",
		}
	default:
		vm := &VM{ID: asked.Name, Image: image, MachineType: path.Base(asked.MachineType), Labels: asked.Labels}
		vm.Guest = gceGuest(asked.Metadata)
		if r.PathValue("project") == LeasedProject && strings.Contains(image, "fedora-coreos") && !blocksProjectKeys(asked.Metadata) {
			// Such a project holds malformed keys, and Afterburn installs all of a VM's keys or none.
			vm.Guest.PublicKey = ""
		}
		if s := asked.Scheduling; s != nil && s.MaxRunDuration != nil && s.InstanceTerminationAction == "DELETE" {
			vm.Lifetime = time.Duration(s.MaxRunDuration.Seconds) * time.Second
		}
		c.start(vm)
	}
	writeJSON(w, http.StatusOK, o.reply())
	return o.failure == nil
}

// gceGuest does the work of Google's guest agent, which makes a user with sudo for each key in the metadata.
func gceGuest(metadata *compute.Metadata) Guest {
	var guest Guest
	for _, item := range metadata.Items {
		if item.Key == "ssh-keys" {
			guest.User, guest.PublicKey, _ = strings.Cut(*item.Value, ":")
		}
	}
	const config = "#cloud-config\nusers: [{name: %q, sudo: 'ALL=(ALL) NOPASSWD:ALL', ssh_authorized_keys: [%q]}]\n"
	guest.UserData = fmt.Appendf(nil, config, guest.User, guest.PublicKey)
	return guest
}

// blocksProjectKeys reads the value as Afterburn does, in lower case alone.
func blocksProjectKeys(metadata *compute.Metadata) bool {
	return slices.ContainsFunc(metadata.Items, func(item *compute.MetadataItems) bool {
		return item.Key == "block-project-ssh-keys" && *item.Value == "true"
	})
}

func gceInstance(vm *VM) *compute.Instance {
	instance := &compute.Instance{Name: vm.ID, Labels: vm.Labels, Status: "STAGING"}
	if vm.looks > 1 {
		instance.Status = "RUNNING"
		instance.NetworkInterfaces = []*compute.NetworkInterface{{AccessConfigs: []*compute.AccessConfig{{NatIP: "127.0.0.1"}}}}
	}
	if !vm.machine.Running() {
		instance.Status = "TERMINATED"
	}
	return instance
}

func (c *Cloud) listInstances(w http.ResponseWriter, r *http.Request) bool {
	var list compute.InstanceList
	for _, vm := range c.listed() {
		for label, value := range vm.Labels {
			if !vm.gone() && r.FormValue("filter") == fmt.Sprintf("labels.%s = %q", label, value) {
				list.Items = append(list.Items, gceInstance(vm))
			}
		}
	}
	writeJSON(w, http.StatusOK, list)
	return false
}

func (c *Cloud) deleteInstance(w http.ResponseWriter, vm *VM) {
	vm.looks++
	switch {
	case c.Faults.RefuseDelete:
		gceError(w, http.StatusForbidden, "forbidden", "Required 'compute.instances.delete' permission")
	case vm.looks < 2:
		gceError(w, http.StatusBadRequest, "resourceNotReady", fmt.Sprintf("The resource '%s' is not ready", vm.ID))
	default:
		o := &operation{name: fmt.Sprint("operation-delete-", len(c.operations)), finish: func() { c.delete(vm) }}
		c.operations[o.name] = o
		writeJSON(w, http.StatusOK, o.reply())
	}
}
