package local

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// claims holds the UDP twin of each of a cluster's ports until it stops. Other
// local clusters respect that, and so cannot take the port of a node that is down.
type claims []net.PacketConn

// claim keeps those of the wanted ports that are free and replaces the rest.
// New ones lie below the range that outgoing connections use, for the same reason.
func (c *claims) claim(wanted []ports) ([]ports, error) {
	const lowest, count, tries = 20000, 12000, 100
	for i := range wanted {
		for _, port := range []*int{&wanted[i].Client, &wanted[i].Bus} {
			for try := 1; ; try++ {
				if *port == 0 || try > 1 {
					*port = lowest + rand.IntN(count)
				}
				err := c.add(*port)
				if err == nil {
					break
				}
				if try == tries {
					return nil, fmt.Errorf("finding a free port: %w", err)
				}
			}
		}
	}
	return wanted, nil
}

func (c *claims) add(port int) error {
	twin, err := net.ListenPacket("udp4", address(port))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", address(port))
	if err != nil {
		_ = twin.Close()
		return err
	}
	*c = append(*c, twin)
	return listener.Close()
}

func (c *claims) release() {
	for _, twin := range *c {
		_ = twin.Close()
	}
}
