package secure

import (
	"errors"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

// SASL is a login to Kafka.
type SASL struct {
	// Mechanism is PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, or empty for none.
	Mechanism, Username string
}

// Kafka gives what a client needs to reach a secured cluster. With nil certificates it uses no TLS.
func Kafka(certificates *Certificates, login SASL, password string) (func(*sarama.Config), error) {
	allGiven := login.Mechanism != "" && login.Username != "" && password != ""
	noneGiven := login == SASL{} && password == ""
	if !allGiven && !noneGiven {
		return nil, errors.New("kafka.sasl.mechanism, kafka.sasl.username and SETTLEBATCH_KAFKA_PASSWORD go together")
	}
	return func(c *sarama.Config) {
		if certificates != nil {
			// The dialer does the handshake. Net.TLS would keep the same authorities for as long as the client lives.
			c.Net.Proxy.Enable = true
			c.Net.Proxy.Dialer = certificates
		}
		c.Net.SASL.Enable = allGiven
		c.Net.SASL.Mechanism = sarama.SASLMechanism(login.Mechanism)
		c.Net.SASL.User = login.Username
		c.Net.SASL.Password = password
		c.Net.SASL.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient {
			if login.Mechanism == sarama.SASLTypeSCRAMSHA256 {
				return &scramClient{hash: scram.SHA256}
			}
			return &scramClient{hash: scram.SHA512}
		}
	}, nil
}

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

func (s *scramClient) Begin(user, password, authorization string) error {
	client, err := s.hash.NewClient(user, password, authorization)
	if err != nil {
		// The library's error quotes the password.
		return errors.New("SCRAM can't carry a character of the user name or password")
	}
	s.ClientConversation = client.NewConversation()
	return nil
}
