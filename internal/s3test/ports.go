package s3test

import (
	"fmt"
	"net"
	"strconv"
)

// SeaweedFS binds its ports seconds after it is given them. Systems hand out
// ports from 32768 up to any connection in that time, so these lie below.
const (
	lowestPort  = 20000
	highestPort = 32767
	blockSize   = 16
)

// A portBlock is a run of free ports. It listens on the one before them, which
// keeps every other Server, in any process, away until it is closed.
type portBlock struct {
	net.Listener
	first int
}

func claimPorts() (block portBlock, err error) {
	for port := lowestPort; port+blockSize <= highestPort; port += blockSize {
		if block, err = claimPortsAfter(port); err == nil {
			return block, nil
		}
	}
	return portBlock{}, fmt.Errorf("no %d free ports in a row from %d to %d: %w", blockSize, lowestPort, highestPort, err)
}

func claimPortsAfter(port int) (portBlock, error) {
	claim, err := net.Listen("tcp", address(port))
	if err != nil {
		return portBlock{}, err
	}
	for i := 1; i < blockSize; i++ {
		probe, err := net.Listen("tcp", address(port+i))
		if err != nil {
			_ = claim.Close()
			return portBlock{}, err
		}
		_ = probe.Close()
	}
	return portBlock{claim, port + 1}, nil
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
