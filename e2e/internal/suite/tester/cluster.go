package tester

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

const (
	// An address that swallows packets should not use up the whole of --timeout.
	firstContactTimeout = time.Minute
	// A wrong address or credential is likelier than a passing error, so it is reported soon.
	firstContactPatience = 6 * time.Second
)

func (s *Session) describeCluster(ctx context.Context) (result.Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, firstContactTimeout)
	defer cancel()
	var info version.Info
	request := s.Client.Core.Get().AbsPath("/version").SetHeader("Accept", "application/json")
	if err := DecodeJSON(request.Do(retry.Within(ctx, firstContactPatience)), &info); err != nil {
		return result.Cluster{}, fmt.Errorf("cannot use the API server at %s: %w", s.Client.Config.Host, err)
	}
	cluster := result.Cluster{KubernetesVersion: info.GitVersion}
	var nodes corev1.NodeList
	// Whoever may not list them knows that, and a suite that needs them says what it costs.
	if err := s.Client.Core.Get().Resource("nodes").Do(ctx).Into(&nodes); err != nil && !apierrors.IsForbidden(err) {
		s.Warnf("the result does not describe the nodes: %v", err)
	}
	for _, node := range nodes.Items {
		system := node.Status.NodeInfo
		room := node.Status.Allocatable
		cluster.Nodes = append(cluster.Nodes, result.Node{
			Name:        node.Name,
			OSImage:     system.OSImage,
			Kernel:      system.KernelVersion,
			Arch:        system.Architecture,
			Runtime:     system.ContainerRuntimeVersion,
			Kubelet:     system.KubeletVersion,
			MilliCPU:    room.Cpu().MilliValue(),
			MemoryBytes: room.Memory().Value(),
			MaxPods:     room.Pods().Value(),
		})
	}
	return cluster, nil
}

// metadata gives the tester's keys of metadata.json. TestGrid can show them as column headers.
func metadata(testerVersion string, cluster result.Cluster) map[string]string {
	keys := map[string]string{"tester-version": testerVersion, "job-version": cluster.KubernetesVersion}
	for key, fact := range map[string]func(result.Node) string{
		"node-os-image":     func(n result.Node) string { return n.OSImage },
		"node-kernel":       func(n result.Node) string { return n.Kernel },
		"container-runtime": func(n result.Node) string { return n.Runtime },
	} {
		var values []string
		for _, node := range cluster.Nodes {
			if value := fact(node); value != "" {
				values = append(values, value)
			}
		}
		if len(values) > 0 {
			slices.Sort(values)
			keys[key] = strings.Join(slices.Compact(values), ", ")
		}
	}
	return keys
}
