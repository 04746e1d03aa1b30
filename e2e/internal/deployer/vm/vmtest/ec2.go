//go:build linux

package vmtest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/internal/cloudtest"
)

func ec2Error(w http.ResponseWriter, status int, code, message string) bool {
	w.WriteHeader(status)
	const reply = "<Response><Errors><Error><Code>%s</Code><Message>%s</Message></Error></Errors><RequestID>1</RequestID></Response>"
	fmt.Fprintf(w, reply, code, message)
	return false
}

func ec2Reply(w http.ResponseWriter, action, body string) {
	fmt.Fprintf(w, `<%sResponse xmlns="http://ec2.amazonaws.com/doc/2016-11-15/"><requestId>1</requestId>%s</%[1]sResponse>`, action, body)
}

// aws answers for instances, and passes questions about images and parameters on.
func (c *Cloud) aws(w http.ResponseWriter, r *http.Request, images http.Handler) {
	body, _ := io.ReadAll(r.Body) // A broken request names no action.
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body)) // SSM's requests are JSON.
	handlers := map[string]handler{
		"RunInstances":       c.runInstances,
		"DescribeInstances":  c.describeInstances,
		"GetConsoleOutput":   c.getConsoleOutput,
		"TerminateInstances": c.terminateInstances,
	}
	if handle := handlers[form.Get("Action")]; handle != nil {
		c.serve(form.Get("Action"), handle, w, r)
	} else {
		images.ServeHTTP(w, r)
	}
}

// A machine in namespaces has no cloud-init, so the cloud picks the user and the key out of the user data.
var (
	userInUserData = regexp.MustCompile(`(?m)^- name: (\S+)$`)
	keyInUserData  = regexp.MustCompile(`ssh-ed25519\s+(\S+)`)
)

func (c *Cloud) runInstances(w http.ResponseWriter, r *http.Request) bool {
	vm := c.find(func(vm *VM) bool { return vm.token != "" && vm.token == r.FormValue("ClientToken") })
	userData, err := base64.StdEncoding.DecodeString(r.FormValue("UserData"))
	image := slices.IndexFunc(c.Images.AMIs, func(image cloudtest.AMI) bool { return image.ID == r.FormValue("ImageId") })
	switch {
	case len(r.FormValue("ClientToken")) > 64:
		return ec2Error(w, http.StatusBadRequest, "InvalidParameterValue", "The client token is limited to 64 characters")
	case vm != nil: // The same token gives the same instance.
	case err != nil || len(userData) > 16<<10:
		return ec2Error(w, http.StatusBadRequest, "InvalidParameterValue", "User data is limited to 16384 bytes")
	case image < 0:
		return ec2Error(w, http.StatusBadRequest, "InvalidAMIID.NotFound", "The image id does not exist")
	case r.FormValue("BlockDeviceMapping.1.DeviceName") != c.Images.AMIs[image].RootDevice:
		return ec2Error(w, http.StatusBadRequest, "InvalidBlockDeviceMapping", "Invalid device name")
	case r.Form.Has("NetworkInterface.1.DeviceIndex") && r.Form.Has("SecurityGroupId.1"):
		const both = "Network interfaces and an instance-level security groups may not be specified on the same request"
		return ec2Error(w, http.StatusBadRequest, "InvalidParameterCombination", both)
	case c.Faults.NoQuota:
		return ec2Error(w, http.StatusBadRequest, "VcpuLimitExceeded", "You have requested more vCPU capacity than your limit of 32 allows")
	case c.Faults.NoCapacity:
		return ec2Error(w, http.StatusInternalServerError, "InsufficientInstanceCapacity", "We currently do not have sufficient capacity")
	default:
		vm = &VM{
			ID: fmt.Sprintf("i-%017x", len(c.vms)+1), Image: r.FormValue("ImageId"), MachineType: r.FormValue("InstanceType"),
			Labels: map[string]string{}, Guest: Guest{UserData: userData}, token: r.FormValue("ClientToken"),
			DeletedOnPowerOff: r.FormValue("InstanceInitiatedShutdownBehavior") == "terminate",
			SecurityGroup:     r.FormValue("NetworkInterface.1.SecurityGroupId.1"),
			// This account's subnets give none unasked.
			publicAddress: r.FormValue("NetworkInterface.1.AssociatePublicIpAddress") == "true",
		}
		for n := 1; r.Form.Has(fmt.Sprintf("TagSpecification.1.Tag.%d.Key", n)); n++ {
			tag := fmt.Sprintf("TagSpecification.1.Tag.%d.", n)
			vm.Labels[r.FormValue(tag+"Key")] = r.FormValue(tag + "Value")
		}
		if user := userInUserData.FindSubmatch(userData); user != nil {
			vm.Guest.User = string(user[1])
		}
		if key := keyInUserData.FindSubmatch(userData); key != nil {
			vm.Guest.PublicKey = "ssh-ed25519 " + string(key[1])
		}
		c.start(vm)
	}
	ec2Reply(w, "RunInstances", "<reservationId>r-1</reservationId>"+ec2Instance(vm))
	return true
}

func ec2State(vm *VM) string {
	switch {
	case vm.gone():
		return "terminated"
	case !vm.machine.Running():
		return "stopped"
	case vm.looks < 2:
		return "pending"
	}
	return "running"
}

func ec2Instance(vm *VM) string {
	var item strings.Builder
	fmt.Fprintf(&item, "<instanceId>%s</instanceId><instanceState><name>%s</name></instanceState>", vm.ID, ec2State(vm))
	fmt.Fprintf(&item, "<clientToken>%s</clientToken><launchTime>%s</launchTime>", vm.token, vm.launched.UTC().Format(time.RFC3339))
	if ec2State(vm) == "running" && vm.publicAddress {
		item.WriteString("<ipAddress>127.0.0.1</ipAddress>")
	}
	item.WriteString("<tagSet>")
	for key, value := range vm.Labels {
		fmt.Fprintf(&item, "<item><key>%s</key><value>%s</value></item>", key, value)
	}
	item.WriteString("</tagSet>")
	return "<instancesSet><item>" + item.String() + "</item></instancesSet>"
}

func (c *Cloud) describeInstances(w http.ResponseWriter, r *http.Request) bool {
	var reservations strings.Builder
	for _, vm := range c.listed() {
		vm.looks++
		if passesFilters(vm, r) {
			reservations.WriteString("<item>" + ec2Instance(vm) + "</item>")
		}
	}
	ec2Reply(w, "DescribeInstances", "<reservationSet>"+reservations.String()+"</reservationSet>")
	return false
}

func passesFilters(vm *VM, r *http.Request) bool {
	fields := map[string]string{"instance-id": vm.ID, "instance-state-name": ec2State(vm)}
	for key, value := range vm.Labels {
		fields["tag:"+key] = value
	}
	for n := 1; r.FormValue(fmt.Sprintf("Filter.%d.Name", n)) != ""; n++ {
		var values []string
		for v := 1; r.Form.Has(fmt.Sprintf("Filter.%d.Value.%d", n, v)); v++ {
			values = append(values, r.FormValue(fmt.Sprintf("Filter.%d.Value.%d", n, v)))
		}
		field, present := fields[r.FormValue(fmt.Sprintf("Filter.%d.Name", n))]
		if !present || !slices.Contains(values, field) && !slices.Contains(values, "*") {
			return false
		}
	}
	return true
}

func (c *Cloud) getConsoleOutput(w http.ResponseWriter, r *http.Request) bool {
	vm := c.find(func(vm *VM) bool { return vm.ID == r.FormValue("InstanceId") })
	if vm == nil {
		return ec2Error(w, http.StatusBadRequest, "InvalidInstanceID.NotFound", "The instance ID does not exist")
	}
	ec2Reply(w, "GetConsoleOutput", "<output>"+base64.StdEncoding.EncodeToString(vm.Console())+"</output>")
	return false
}

func (c *Cloud) terminateInstances(w http.ResponseWriter, r *http.Request) bool {
	vm := c.find(func(vm *VM) bool { return vm.ID == r.FormValue("InstanceId.1") })
	switch {
	case c.Faults.RefuseDelete:
		return ec2Error(w, http.StatusForbidden, "UnauthorizedOperation", "You are not authorized to perform this operation.")
	case vm == nil || len(c.listed()) == 0:
		return ec2Error(w, http.StatusBadRequest, "InvalidInstanceID.NotFound", "The instance ID does not exist")
	}
	c.delete(vm)
	const item = "<item><instanceId>%s</instanceId><currentState><name>shutting-down</name></currentState></item>"
	ec2Reply(w, "TerminateInstances", "<instancesSet>"+fmt.Sprintf(item, vm.ID)+"</instancesSet>")
	return false
}
