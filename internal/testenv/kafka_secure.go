package testenv

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// The one account of the mechanism PLAIN, which the broker has in its settings.
const (
	PlainUser     = "plain"
	PlainPassword = "plain-s3cret"
)

// secureConfig takes the authority's file, the server's, and the account of PLAIN.
const secureConfig = `
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,MUTUAL:SSL,SASL_SSL:SASL_SSL,SASL_PLAINTEXT:SASL_PLAINTEXT
num.network.threads=1
ssl.truststore.type=PEM
ssl.truststore.location=%[1]s
ssl.keystore.type=PEM
ssl.keystore.location=%[2]s
listener.name.mutual.ssl.client.auth=required

listener.name.sasl_ssl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%[3]s="%[4]s";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";
listener.name.sasl_plaintext.sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
# So that open connections soon feel a change of credentials.
connections.max.reauth.ms=4000

authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
`

// A SecureKafka has an authorizer and secured listeners. Addr is still plaintext
// and may do anything, so CreateTopic and Produce work there as on any broker.
type SecureKafka struct {
	*Kafka
	*Authority
	// TLS asks for no identity, and may do anything.
	TLS string
	// MutualTLS takes the Authority's clients, as the users CN=NAME.
	MutualTLS string
	// SASL is over TLS, and offers PLAIN, both SCRAMs and OAUTHBEARER.
	SASL string
	// SASLPlaintext offers only SCRAM-SHA-512.
	SASLPlaintext string
}

// StartSecureKafka creates a cluster that keeps its certificates in dir.
func StartSecureKafka(dir string) (_ *SecureKafka, err error) {
	k := new(SecureKafka)
	if k.Authority, err = NewAuthority(dir); err != nil {
		return nil, err
	}
	server, err := k.Server()
	if err != nil {
		return nil, err
	}
	listeners := []listener{
		{name: "SSL", addr: &k.TLS},
		{name: "MUTUAL", addr: &k.MutualTLS},
		{name: "SASL_SSL", addr: &k.SASL},
		{name: "SASL_PLAINTEXT", addr: &k.SASLPlaintext},
	}
	if k.Kafka, err = startKafka(listeners, fmt.Sprintf(secureConfig, k.CA, server.Both, PlainUser, PlainPassword)); err != nil {
		return nil, err
	}
	return k, nil
}

// SetPassword makes or changes a user of both SCRAMs, and returns when it can log in.
func (k *SecureKafka) SetPassword(ctx context.Context, user, password string) error {
	return k.administer(ctx, func(ctx context.Context, admin *kadm.Client) error {
		for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
			altered, err := admin.AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{{User: user, Mechanism: mechanism, Iterations: 4096, Password: password}})
			if err = errors.Join(err, altered.Error()); err != nil {
				return fmt.Errorf("set the password of %s: %w", user, err)
			}
		}
		client, err := kgo.NewClient(kgo.SeedBrokers(k.SASLPlaintext), kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha512Mechanism()))
		if err != nil {
			return err
		}
		defer client.Close()
		return poll(ctx, client.Ping)
	})
}

// An ACL allows a user one operation on a topic or on a group.
type ACL struct {
	User         string
	Operation    kadm.ACLOperation
	Topic, Group string
	// Prefixed makes it cover every name that starts so.
	Prefixed bool
}

// Allow adds ACLs, and returns when the broker has them.
func (k *SecureKafka) Allow(ctx context.Context, acls ...ACL) error {
	return k.setACLs(ctx, acls, true)
}

// Revoke removes ACLs, and returns when the broker has forgotten them.
func (k *SecureKafka) Revoke(ctx context.Context, acls ...ACL) error {
	return k.setACLs(ctx, acls, false)
}

func (k *SecureKafka) setACLs(ctx context.Context, acls []ACL, allowed bool) error {
	return k.administer(ctx, func(ctx context.Context, admin *kadm.Client) (err error) {
		for _, acl := range acls {
			if allowed {
				_, err = admin.CreateACLs(ctx, acl.builder())
			} else {
				_, err = admin.DeleteACLs(ctx, acl.builder())
			}
			if err != nil {
				return err
			}
		}
		return poll(ctx, func(ctx context.Context) error {
			for _, acl := range acls {
				found, err := admin.DescribeACLs(ctx, acl.builder())
				if err != nil {
					return err
				}
				if exists := len(found[0].Described) > 0; exists != allowed {
					return fmt.Errorf("the ACL %+v has not changed", acl)
				}
			}
			return nil
		})
	})
}

func (a ACL) builder() *kadm.ACLBuilder {
	pattern := kadm.ACLPatternLiteral
	if a.Prefixed {
		pattern = kadm.ACLPatternPrefixed
	}
	b := kadm.NewACLs().Allow("User:" + a.User).AllowHosts("*").Operations(a.Operation).ResourcePatternType(pattern)
	if a.Group != "" {
		return b.Groups(a.Group)
	}
	return b.Topics(a.Topic)
}

func (k *SecureKafka) administer(ctx context.Context, do func(context.Context, *kadm.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client, err := probeClient(k.addr)
	if err != nil {
		return err
	}
	defer client.Close()
	return do(ctx, kadm.NewClient(client))
}

// BearerToken returns an unsigned JWT, which a SecureKafka takes as proof of a user until it expires.
func BearerToken(user string, expires time.Time) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":%q,"exp":%d}`, user, expires.Unix())) + "."
}
