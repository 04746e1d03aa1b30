// Package controller is a small real controller, so that a job can try --scenario=client with nothing more to install.
// It is built as most are: an informer feeds a work queue, and each reconcile reads its object from the server.
package controller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/workqueue"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

// Command is the argument that makes the tester's program the controller.
const Command = "controller"

// ErrUsage marks arguments that were not accepted.
var ErrUsage = errors.New("usage: controller [--all-namespaces] [--resource=" + strings.Join(watcher.Resources, "|") + "]")

// Run reconciles the objects of the kubeconfig's namespace until ctx ends.
func Run(ctx context.Context, args []string, log io.Writer) error {
	flags := pflag.NewFlagSet(Command, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	everywhere := flags.Bool("all-namespaces", false, "")
	resource := flags.String("resource", watcher.ConfigMaps, "")
	if err := flags.Parse(args); err != nil || flags.NArg() > 0 || !slices.Contains(watcher.Resources, *resource) {
		return errors.Join(err, ErrUsage)
	}
	client, namespace, err := connect()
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
		ListerWatcher: cache.NewListWatchFromClient(client, *resource, namespace, fields.Everything()),
		ObjectType:    watcher.Example(*resource),
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) }},
	})
	go informer.RunWithContext(watcher.ErrorsOnly(ctx))

	for {
		name, stopped := queue.Get()
		if stopped || ctx.Err() != nil {
			return nil
		}
		err := client.Get().Namespace(name.Namespace).Resource(*resource).Name(name.Name).Do(ctx).Error()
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
func connect() (client rest.Interface, namespace string, err error) {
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
	// One worker makes one request at a time, which is limit enough.
	config.QPS = -1
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, "", err
	}
	return core.RESTClient(), namespace, nil
}
