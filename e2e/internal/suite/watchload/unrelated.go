package watchload

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

const churnCase = "Unrelated writes kept their pace"

// unrelatedLoad adds objects in a second namespace, which are none of the watchers' business.
type unrelatedLoad struct {
	*run
	unrelated *writer
	churn     measure.Pacing
}

// unrelatedPrefix begins the names of those objects, and of nothing else in the cluster.
func (u *unrelatedLoad) unrelatedPrefix() string { return "unrelated-" + u.session.ID + "-" }

func (u *unrelatedLoad) populate(ctx context.Context) error {
	namespace, err := u.secondNamespace(ctx)
	if err != nil {
		return err
	}
	place := watcher.Place{Resource: u.subject.GroupVersionResource, Namespace: namespace, Prefix: u.unrelatedPrefix()}
	u.unrelated, err = u.newWriter(ctx, place, u.unrelatedObjects)
	if err != nil {
		return err
	}
	if err := u.unrelated.create(ctx, 0, u.unrelatedObjects); err != nil {
		return err
	}
	return u.run.populate(ctx)
}

func (u *unrelatedLoad) secondNamespace(ctx context.Context) (string, error) {
	if u.unrelatedNamespace != "" {
		u.session.Borrow(u.unrelatedNamespace)
		return u.unrelatedNamespace, nil
	}
	namespace, err := u.session.NewNamespace(ctx, "unrelated")
	if apierrors.IsForbidden(err) {
		return "", fmt.Errorf("%w\n--unrelated-namespace=NAME uses one that exists", err)
	}
	return namespace, err
}

func (u *unrelatedLoad) writeUnrelated(ctx context.Context) {
	u.churn = u.write(ctx, u.unrelated, u.unrelatedRate)
}

func (u *unrelatedLoad) judgeUnrelated() {
	u.check(churnCase, u.unrelated.shortfall(u.churn), count("unrelated_writes", result.Neither, u.churn.Accepted))
}
