package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/twmb/franz-go/pkg/kadm"
)

// kafkaConfig takes the broker's address, the controller's, and any further listeners, as they are and as they are advertised.
const kafkaConfig = `
process.roles=broker,controller
node.id=1
log.dirs=data
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s%[3]s
advertised.listeners=PLAINTEXT://%[1]s%[4]s
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[2]s
auto.create.topics.enable=false

# With one partition, one group's coordinator being ready means that all are.
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1

group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=200

log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=16777216
`

// Kafka is a private Apache Kafka cluster: one process that is broker and controller.
type Kafka struct {
	// Proxies are further ways to the broker, which only a Lab's has.
	Proxies []*Proxy

	addr    string
	jars    string
	scratch *Scratch
	proc    *process
}

// A listener is one beside the plain one.
type listener struct {
	name string
	// addr gets the address that the broker listens on. Clients are told that one, unless advertised is set.
	addr       *string
	advertised string
}

// StartKafka creates a cluster and returns when it can serve a consumer group.
// Topics are not created automatically.
func StartKafka() (*Kafka, error) { return startKafka(nil, "") }

// startKafka adds listeners and settings to those of kafkaConfig.
func startKafka(listeners []listener, settings string) (_ *Kafka, err error) {
	k := &Kafka{}
	if k.jars, err = kafkaJars(); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath("java"); err != nil {
		return nil, notInstalled("Java")
	}
	if k.scratch, err = NewScratch("", "cordon-kafka-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			k.Close()
		}
	}()
	if err := k.format(listeners, settings); err != nil {
		return nil, err
	}
	if err := k.Start(); err != nil {
		return nil, err
	}
	return k, nil
}

// Addr returns the broker's host:port.
func (k *Kafka) Addr() string { return k.addr }

// Pid returns the broker's process id, or 0 while it is stopped.
func (k *Kafka) Pid() int { return k.proc.pid() }

// PartitionDir returns the folder of a partition's segments.
func (k *Kafka) PartitionDir(topic string, partition int32) string {
	return filepath.Join(k.scratch.Dir, "data", fmt.Sprintf("%s-%d", topic, partition))
}

// Start brings a stopped broker back with the same ports and data, and returns
// when it can serve a consumer group.
func (k *Kafka) Start() (err error) {
	if k.proc.running() {
		return errors.New("start Kafka: it is already running")
	}
	k.proc, err = startProcess(k.java("kafka.Kafka", "server.properties"), filepath.Join(k.scratch.Dir, "log"), syscall.SIGKILL, k.ready)
	if err != nil {
		return fmt.Errorf("start Kafka: %w", err)
	}
	return nil
}

// Stop shuts the broker down cleanly.
func (k *Kafka) Stop() error { return k.proc.stop(syscall.SIGTERM) }

// Close ends the broker and removes its data.
func (k *Kafka) Close() {
	_ = k.proc.stop(syscall.SIGKILL) // There is nothing stronger to try.
	closeProxies(k.Proxies)
	k.scratch.Remove()
}

func (k *Kafka) format(listeners []listener, settings string) error {
	addrs, err := freeAddrs(2 + len(listeners))
	if err != nil {
		return err
	}
	k.addr = addrs[0]
	var bound, advertised string
	for i, l := range listeners {
		*l.addr = addrs[2+i]
		bound += "," + l.name + "://" + *l.addr
		advertised += "," + l.name + "://" + cmp.Or(l.advertised, *l.addr)
	}
	config := fmt.Appendf(nil, kafkaConfig+"%[5]s", k.addr, addrs[1], bound, advertised, settings)
	if err := os.WriteFile(filepath.Join(k.scratch.Dir, "server.properties"), config, 0o644); err != nil {
		return err
	}
	_, err = output(k.java("kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", "cordon-testenv-kafka-A"))
	return err
}

func (k *Kafka) java(args ...string) *exec.Cmd {
	// The optimizing compiler and a concurrent collector would take CPU from
	// the code under test, and a broker this short-lived would not repay it.
	jvm := []string{
		"-Xms128m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.io.tmpdir=" + k.scratch.Dir, // Compression libraries unpack themselves there.
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", filepath.Join(k.jars, "*"),
	}
	cmd := exec.Command("java", append(jvm, args...)...)
	cmd.Dir = k.scratch.Dir
	return cmd
}

// ready reads a group's offsets, which makes the broker create and load its
// offsets topic now instead of during the first test.
func (k *Kafka) ready(ctx context.Context) error {
	client, err := probeClient(k.addr)
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = kadm.NewClient(client).FetchOffsets(ctx, "testenv-probe")
	return err
}

func kafkaJars() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	jars := filepath.Join(root, ".tools", "kafka")
	if _, err := os.Stat(jars); err != nil {
		return "", notInstalled("the Kafka jars in " + jars)
	}
	return jars, nil
}
