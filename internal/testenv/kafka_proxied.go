package testenv

import "fmt"

// startProxiedKafka creates a cluster with some Proxies. Each has a listener of
// its own, which advertises the proxy's address, so its clients never go around it.
func startProxiedKafka(count int) (_ *Kafka, err error) {
	var proxies []*Proxy
	defer func() {
		if err != nil {
			closeProxies(proxies)
		}
	}()
	var listeners []listener
	protocols := "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT"
	for n := range count {
		proxy, err := newProxy()
		if err != nil {
			return nil, err
		}
		proxies = append(proxies, proxy)
		name := fmt.Sprint("PROXIED", n)
		listeners = append(listeners, listener{name: name, addr: &proxy.target, advertised: proxy.Addr()})
		protocols += "," + name + ":PLAINTEXT"
	}
	k, err := startKafka(listeners, protocols)
	if err != nil {
		return nil, err
	}
	for _, proxy := range proxies {
		proxy.wg.Go(proxy.accept)
	}
	k.Proxies = proxies
	return k, nil
}

func closeProxies(proxies []*Proxy) {
	for _, proxy := range proxies {
		proxy.Close()
	}
}
