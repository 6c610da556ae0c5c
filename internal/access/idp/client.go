package idp

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"example.com/settlebatch/internal/infra/secure"
)

// The limits of each request to the provider.
const (
	requestTimeout = 10 * time.Second
	maxAnswerBytes = 1 << 20
	maxRedirects   = 5
)

func newClient(certificates *secure.Certificates) *http.Client {
	return &http.Client{Timeout: requestTimeout, Transport: transport{certificates}, CheckRedirect: checkRedirect}
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch first := earlier[0]; {
	case first.Method != http.MethodGet:
		return errors.New("the token endpoint redirects, and the code and the client's secret are sent nowhere else")
	case first.URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("the provider redirects from https to plain http")
	case len(earlier) > maxRedirects:
		return fmt.Errorf("the provider redirects more than %d times", maxRedirects)
	default:
		return nil
	}
}

// transport makes a connection for each request, so that each has the newest certificates. Sign-ins are few.
type transport struct{ certificates *secure.Certificates }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	once := &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DisableKeepAlives:      true,
		TLSHandshakeTimeout:    requestTimeout,
		MaxResponseHeaderBytes: maxAnswerBytes,
	}
	if t.certificates != nil {
		once.TLSClientConfig = t.certificates.Config().Clone()
	}
	answer, err := once.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	answer.Body = http.MaxBytesReader(nil, answer.Body, maxAnswerBytes)
	return answer, nil
}

// Brief gives an error of this package for a log or a terminal. The libraries quote whole answers of the provider.
func Brief(err error) string { return fmt.Sprintf("%.500s", err) }
