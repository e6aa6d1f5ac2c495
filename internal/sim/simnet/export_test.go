package simnet

// LiveStreams counts the ends of connections that the network still holds.
func (n *Network) LiveStreams() int {
	var count int
	for _, i := range n.hosts {
		if i == nil {
			continue
		}
		for _, l := range i.links {
			count += len(l.streams)
		}
	}
	return count
}
