package tester

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	leaseTimeout = 30 * time.Second
	// A server renews its lease every ten seconds, and a stopped one's stays for an hour.
	leaseFresh = time.Minute
)

// CountServers counts the API servers behind the client's address, by their identity leases.
func (c *Client) CountServers(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	client, err := c.Group(coordinationv1.SchemeGroupVersion, coordinationv1.AddToScheme)
	if err != nil {
		return 0, err
	}
	var leases coordinationv1.LeaseList
	err = client.Get().Namespace(metav1.NamespaceSystem).Resource("leases").
		Param("labelSelector", "apiserver.kubernetes.io/identity=kube-apiserver").Do(ctx).Into(&leases)
	if err != nil {
		return 0, err
	}
	return liveServers(leases.Items)
}

// liveServers compares the leases with each other, because the tester's clock may differ from the servers'.
func liveServers(leases []coordinationv1.Lease) (int, error) {
	var newest time.Time
	for _, lease := range leases {
		if renewed := lease.Spec.RenewTime; renewed != nil && renewed.After(newest) {
			newest = renewed.Time
		}
	}
	live := 0
	for _, lease := range leases {
		if renewed := lease.Spec.RenewTime; renewed != nil && newest.Sub(renewed.Time) < leaseFresh {
			live++
		}
	}
	if live == 0 {
		return 0, errors.New("no API server holds an identity lease in kube-system")
	}
	return live, nil
}
