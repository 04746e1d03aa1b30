//go:build linux

package vm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
)

// Attach opens a tunnel to the API server, for commands and for testers that are not prowgrid's. They run on this machine.
func (d *vmDeployer) Attach(ctx context.Context) ([]string, error) {
	if err := d.resume(ctx); err != nil {
		return nil, err
	}
	r := d.machine
	text, err := d.ssh.Output(ctx, `cat "$1"`, r.Cluster.Kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's kubeconfig: %w", err)
	}
	config, err := clientcmd.Load([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's kubeconfig: %w", err)
	}
	// The API server's certificate names 127.0.0.1, so only the port changes.
	d.tunnel, err = net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	var farAddress string
	for _, cluster := range config.Clusters {
		server, err := url.Parse(cluster.Server)
		if err != nil {
			return nil, err
		}
		farAddress = server.Host
		cluster.Server = "https://" + d.tunnel.Addr().String()
	}
	go d.ssh.Forward(d.tunnel, farAddress)

	// It holds a key, so it goes beside the record: the run folder may be among the artifacts.
	kubeconfig := r.near(fmt.Sprintf("kubeconfig-%d", os.Getpid()))
	if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
		return nil, err
	}
	return append([]string{"KUBECONFIG=" + kubeconfig}, r.Cluster.Images...), d.linkKubectl()
}

// linkKubectl puts the cluster's own kubectl first on a command's PATH, if this machine can run it.
func (d *vmDeployer) linkKubectl() error {
	link := filepath.Join(d.run.Dir, "kubectl")
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if d.machine.Cluster.Kubectl == "" {
		return nil
	}
	return os.Symlink(d.machine.Cluster.Kubectl, link)
}
