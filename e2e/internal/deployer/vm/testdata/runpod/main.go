// Runpod does a kubelet's work for one pause pod, where there is no Kubernetes to do it. It says what it saw, and exits.
package main

import (
	"context"
	"log"
	"runtime"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/image"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	connection := must(grpc.NewClient("unix:///run/containerd/containerd.sock", grpc.WithTransportCredentials(insecure.NewCredentials())))
	pause := &cri.ImageSpec{Image: image.PauseName}
	for {
		found, err := cri.NewImageServiceClient(connection).ImageStatus(ctx, &cri.ImageStatusRequest{Image: pause})
		if err == nil && found.GetImage() != nil {
			break
		}
		time.Sleep(time.Second)
	}

	service := cri.NewRuntimeServiceClient(connection)
	config := &cri.PodSandboxConfig{
		Metadata: &cri.PodSandboxMetadata{Name: "pause", Namespace: "default", Uid: "1"},
		Hostname: "pause",
		// Without one, the pod would need the machine's resolv.conf.
		DnsConfig: &cri.DNSConfig{Servers: []string{"127.0.0.1"}},
		Linux:     &cri.LinuxPodSandboxConfig{CgroupParent: "/kubepods"},
	}
	pod := must(service.RunPodSandbox(ctx, &cri.RunPodSandboxRequest{Config: config})).GetPodSandboxId()
	status := must(service.PodSandboxStatus(ctx, &cri.PodSandboxStatusRequest{PodSandboxId: pod})).GetStatus()
	log.Printf("the pod on %s is %s at %s", runtime.GOARCH, status.GetState(), status.GetNetwork().GetIp())

	container := must(service.CreateContainer(ctx, &cri.CreateContainerRequest{
		PodSandboxId:  pod,
		SandboxConfig: config,
		Config:        &cri.ContainerConfig{Metadata: &cri.ContainerMetadata{Name: "pause"}, Image: pause},
	})).GetContainerId()
	look := func() *cri.ContainerStatus {
		return must(service.ContainerStatus(ctx, &cri.ContainerStatusRequest{ContainerId: container})).GetStatus()
	}
	must(service.StartContainer(ctx, &cri.StartContainerRequest{ContainerId: container}))
	probe := must(service.ExecSync(ctx, &cri.ExecSyncRequest{ContainerId: container, Cmd: []string{"/pause", "-v"}}))
	log.Printf("its container is %s, and a probe exits with %d", look().GetState(), probe.GetExitCode())
	must(service.StopContainer(ctx, &cri.StopContainerRequest{ContainerId: container, Timeout: 60}))
	log.Printf("after SIGTERM it is %s with %d", look().GetState(), look().GetExitCode())
}
