package tester

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

// Client speaks protobuf and has no rate limiter, which would sit inside every timed span.
// It knows only the API groups asked for: a clientset would register them all, at twice the memory.
type Client struct {
	// Config is the source of further clients, such as ones with connections of their own.
	Config *rest.Config
	HTTP   *http.Client
	// Core serves core/v1, and other paths through AbsPath. Pass options with metav1.ParameterCodec.
	Core *rest.RESTClient
}

// NewClient makes a client. Those of one config share a connection, unless the config sets Dial.
func NewClient(config *rest.Config) (*Client, error) {
	c := &Client{Config: rest.CopyConfig(config)}
	c.Config.QPS = -1
	c.Config.RateLimiter = nil
	c.Config.ContentType = runtime.ContentTypeProtobuf
	c.Config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	transport, err := rest.TransportFor(c.Config)
	if err != nil {
		return nil, fmt.Errorf("using the kubeconfig: %w", err)
	}
	c.HTTP = &http.Client{Transport: retry.Transport{Next: transport}}
	c.Core, err = c.group(corev1.SchemeGroupVersion, coreCodecs())
	if err != nil {
		return nil, fmt.Errorf("using the kubeconfig: %w", err)
	}
	return c, nil
}

// Group is a client for one more API group, on the same connection:
// c.Group(batchv1.SchemeGroupVersion, batchv1.AddToScheme).
func (c *Client) Group(version schema.GroupVersion, addToScheme func(*runtime.Scheme) error) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := addToScheme(scheme); err != nil {
		return nil, err
	}
	return c.group(version, serializer.NewCodecFactory(scheme).WithoutConversion())
}

// coreCodecs serve every client of the process.
var coreCodecs = sync.OnceValue(func() runtime.NegotiatedSerializer {
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	return serializer.NewCodecFactory(scheme).WithoutConversion()
})

func (c *Client) group(version schema.GroupVersion, codecs runtime.NegotiatedSerializer) (*rest.RESTClient, error) {
	config := rest.CopyConfig(c.Config)
	config.GroupVersion = &version
	config.APIPath = "/apis"
	if version.Group == "" {
		config.APIPath = "/api"
	}
	config.NegotiatedSerializer = codecs
	return rest.RESTClientForConfigAndClient(config, c.HTTP)
}

// Metrics scrapes the named series from the API server.
func (c *Client) Metrics(ctx context.Context, names ...string) (*measure.Metrics, error) {
	body, err := c.Core.Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").Stream(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the API server's /metrics: %w", err)
	}
	defer body.Close()
	return measure.ParseMetrics(body, names...)
}

// DecodeJSON reads a reply that is no API object. A refusal keeps the server's message, which Raw would lose.
func DecodeJSON[T any](reply rest.Result, into *T) error {
	body, err := reply.Raw()
	if err != nil {
		return reply.Error()
	}
	return json.Unmarshal(body, into)
}
