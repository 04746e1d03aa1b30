//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"net"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// An End is one side of a link between two sandboxes.
type End struct {
	Interface string
	Address   net.IP
	// Behind are the networks that the other side reaches through this one, such as 10.244.0.0/16.
	Behind []string
}

// Link joins the caller's sandbox to the one whose first process is farPID. The link goes when either sandbox does.
func Link(near, far End, farPID int) error {
	farNetwork, err := netns.GetFromPid(farPID)
	if err != nil {
		return err
	}
	defer farNetwork.Close()
	there, err := netlink.NewHandleAt(farNetwork, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer there.Close()
	here := &netlink.Handle{}

	pair := netlink.NewVeth(netlink.NewLinkAttrs())
	pair.Name = near.Interface
	pair.PeerName = far.Interface
	pair.PeerNamespace = netlink.NsFd(farNetwork)
	if err := here.LinkAdd(pair); err != nil {
		return fmt.Errorf("making a veth pair: %w", err)
	}
	return errors.Join(near.configure(here, far), far.configure(there, near))
}

func (e End) configure(network *netlink.Handle, peer End) error {
	link, err := network.LinkByName(e.Interface)
	if err != nil {
		return err
	}
	address := &netlink.Addr{IPNet: netlink.NewIPNet(e.Address), Peer: netlink.NewIPNet(peer.Address)}
	if err := errors.Join(network.AddrAdd(link, address), network.LinkSetUp(link)); err != nil {
		return fmt.Errorf("raising %s: %w", e.Interface, err)
	}
	for _, behind := range peer.Behind {
		_, destination, err := net.ParseCIDR(behind)
		if err == nil {
			err = network.RouteAdd(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: destination, Gw: peer.Address})
		}
		if err != nil {
			return fmt.Errorf("routing %s through %s: %w", behind, e.Interface, err)
		}
	}
	return nil
}
