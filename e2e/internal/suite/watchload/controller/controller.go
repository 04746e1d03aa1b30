// Package controller is a small real controller, so that a job can try --scenario=client with nothing more to install.
// It is built as most are: an informer feeds a work queue, and each reconcile reads its object from the server.
package controller

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/workqueue"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

// Command is the argument that makes the tester's program the controller.
const Command = "controller"

// ErrUsage marks arguments that were not accepted.
var ErrUsage = errors.New("usage: controller [--all-namespaces] [--resource=RESOURCE]")

// Run reconciles the objects of the kubeconfig's namespace until ctx ends.
func Run(ctx context.Context, args []string, log io.Writer) error {
	flags := pflag.NewFlagSet(Command, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	everywhere := flags.Bool("all-namespaces", false, "")
	resource := flags.String("resource", watcher.ConfigMaps, "")
	if err := flags.Parse(args); err != nil || flags.NArg() > 0 {
		return errors.Join(err, ErrUsage)
	}
	objects, namespace, err := connect(ctx, *resource)
	if err != nil {
		return err
	}
	if *everywhere {
		namespace = metav1.NamespaceAll
	}

	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName]())
	defer context.AfterFunc(ctx, queue.ShutDown)()
	enqueue := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			queue.Add(name)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: watcher.ListWatch(objects.Namespace(namespace), ""),
		ObjectType:    &unstructured.Unstructured{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) }},
	})
	go informer.RunWithContext(watcher.ErrorsOnly(ctx))

	for {
		name, stopped := queue.Get()
		if stopped || ctx.Err() != nil {
			return nil
		}
		_, err := objects.Namespace(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err == nil || apierrors.IsNotFound(err) {
			queue.Forget(name)
		} else {
			fmt.Fprintf(log, "reconciling %s: %v\n", name, err)
			queue.AddRateLimited(name)
		}
		queue.Done(name)
	}
}

// connect uses a kubeconfig alone, and never a pod's own service account.
func connect(ctx context.Context, resource string) (objects dynamic.NamespaceableResourceInterface, namespace string, err error) {
	file, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if err != nil {
		return nil, "", err
	}
	kubeconfig := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{})
	namespace, _, err = kubeconfig.Namespace()
	if err != nil {
		return nil, "", err
	}
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, "", err
	}
	api, err := tester.NewClient(config)
	if err != nil {
		return nil, "", err
	}
	found, err := manifest.NewCatalog(api.Core).Named(ctx, resource)
	if err != nil {
		return nil, "", err
	}
	client, err := dynamic.NewForConfigAndClient(api.Config, api.HTTP)
	if err != nil {
		return nil, "", err
	}
	return client.Resource(found.GroupVersionResource), namespace, nil
}
