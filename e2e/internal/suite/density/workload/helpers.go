package workload

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// Flags gathers what is wrong with a command line, so that it can all be reported at once.
type Flags struct {
	*pflag.FlagSet
	problems []error
}

// Require notes the rule as broken by the flag, unless ok.
func (f *Flags) Require(ok bool, flag, rule string) {
	if !ok {
		f.problems = append(f.problems, fmt.Errorf("--%s=%s: %s", flag, f.Lookup(flag).Value, rule))
	}
}

// Err joins the broken rules.
func (f *Flags) Err() error { return errors.Join(f.problems...) }

// Meta names and labels an object of the run.
func (r *Run) Meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: r.Session.Name(name), Labels: r.Session.Labels()}
}

// Create makes an object of core/v1.
func (r *Run) Create(ctx context.Context, resource string, object tester.Object) error {
	if err := tester.Create(ctx, r.Session.Client.Core, resource, object); err != nil {
		return fmt.Errorf("creating %s %s/%s: %w", strings.TrimSuffix(resource, "s"), object.GetNamespace(), object.GetName(), err)
	}
	return nil
}

// InParallel is for work that is not timed. It stops at the first error.
func InParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	const atOnce = 16
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, i) })
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
