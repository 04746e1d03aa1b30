package ec2

import (
	"bytes"
	"errors"
	"fmt"
	"mime/multipart"
	"net/textproto"

	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/cloud"
)

const userDataLimit = 16 << 10

// setTimer runs in the background. This early in the boot systemd-run may block or fail, and the rest of the boot waits for cloud-init.
const setTimer = "(until systemd-run --on-boot=%ds systemctl poweroff --force; do sleep 1; done) </dev/null >/dev/null 2>&1 &"

type cloudConfig struct {
	// MergeHow adds these lists to those of the user's own cloud-config, which they would otherwise replace.
	MergeHow string      `json:"merge_how"`
	Users    []cloudUser `json:"users"`
	BootCmd  []string    `json:"bootcmd"`
}

type cloudUser struct {
	Name string   `json:"name"`
	Sudo string   `json:"sudo"`
	Keys []string `json:"ssh_authorized_keys"`
}

// userData has cloud-init add the user with its key, and set the timer that ends the VM.
// A key pair would be one more thing to leave behind, and EC2 has no lifetime of its own.
func userData(request cloud.Request) ([]byte, error) {
	own, err := yaml.Marshal(cloudConfig{
		MergeHow: "list(append)+dict(no_replace,recurse_list)+str()",
		Users:    []cloudUser{{Name: request.User, Sudo: "ALL=(ALL) NOPASSWD:ALL", Keys: []string{request.PublicKey}}},
		BootCmd:  []string{fmt.Sprintf(setTimer, int(request.Lifetime.Seconds()))},
	})
	if err != nil {
		return nil, err
	}
	data := append([]byte("#cloud-config\n"), own...)
	if len(request.UserData) == 0 {
		return data, nil
	}
	if !bytes.HasPrefix(request.UserData, []byte("#")) {
		return nil, errors.New("--user-data: on EC2 it must be for cloud-init, and so have #cloud-config or #! at its start")
	}
	data, err = joinParts(request.UserData, data)
	if err == nil && len(data) > userDataLimit {
		return nil, fmt.Errorf("--user-data: with the deployer's own part it has %d bytes, and EC2 takes %d", len(data), userDataLimit)
	}
	return data, err
}

func joinParts(parts ...[]byte) ([]byte, error) {
	var message bytes.Buffer
	writer := multipart.NewWriter(&message)
	fmt.Fprintf(&message, "Content-Type: multipart/mixed; boundary=%q\r\nMIME-Version: 1.0\r\n\r\n", writer.Boundary())
	for _, content := range parts {
		// For plain text, cloud-init goes by the first line.
		part, err := writer.CreatePart(textproto.MIMEHeader{"Content-Type": {"text/plain; charset=utf-8"}})
		if err != nil {
			return nil, err
		}
		if _, err := part.Write(content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return message.Bytes(), err
}
