//go:build examples

package examples

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/settlebatch/internal/dev/local"
)

// eventIDs reads all that the shop's key may see, in one go and with no kills.
func (m *market) eventIDs() (ids []string) {
	m.until("the last event", func() bool {
		after := "0"
		if len(ids) > 0 {
			after = ids[len(ids)-1]
		}
		request, err := http.NewRequestWithContext(m.Context(), http.MethodGet,
			"http://"+m.address+"/v1/events?limit=1000&after="+after, nil)
		m.must(err)
		request.Header.Set("Authorization", "Bearer "+m.key)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return false // serve may still be starting.
		}
		defer func() { m.must(response.Body.Close()) }()
		var page struct{ Events []struct{ ID string } }
		m.must(json.NewDecoder(response.Body).Decode(&page))
		for _, event := range page.Events {
			ids = append(ids, event.ID)
		}
		return response.StatusCode == http.StatusOK && len(page.Events) == 0
	})
	return ids
}

// expectEach reads what was delivered as a receiver would, which drops any id that isn't above the last.
func (m *market) expectEach(ids []string, where string, delivered func() []string) {
	began := time.Now()
	m.until("the last event "+where, func() bool {
		sofar := delivered()
		return len(sofar) >= len(ids) && slices.Contains(sofar, ids[len(ids)-1])
	})
	var taken []string
	all := delivered()
	for _, id := range all {
		if len(taken) == 0 || id > taken[len(taken)-1] {
			taken = append(taken, id)
		}
	}
	m.Logf("%s: %d events and %d repeats, after %s", where, len(taken), len(all)-len(taken), time.Since(began))
	for _, id := range ids {
		if _, found := slices.BinarySearch(taken, id); !found {
			m.Fatalf("event %s is missing or out of order %s", id, where)
		}
	}
}

func (m *market) expectEachOnTopic(ids []string) {
	m.expectEach(ids, "on the topic", func() (delivered []string) {
		for _, record := range m.records(m.name + ".events") {
			var event struct{ ID string }
			m.must(json.Unmarshal(record.Value, &event))
			delivered = append(delivered, event.ID)
		}
		return delivered
	})
}

// endpoint is a receiver of webhooks, which checks them with Standard Webhooks' own library.
type endpoint struct {
	*market
	address  string
	verifier *standardwebhooks.Webhook

	mutex     sync.Mutex
	delivered []string
}

func (m *market) addEndpointThatIsDown() *endpoint {
	port, err := local.FreePorts(1)
	m.must(err)
	e := &endpoint{market: m, address: fmt.Sprint("127.0.0.1:", port)}
	added := m.settlebatch("webhooks", "add", "shop", "--json",
		"--url", "http://"+e.address, "--payer", strings.Join(shopPayers, ","))
	var answer struct{ Secret string }
	m.must(json.Unmarshal([]byte(added), &answer))
	e.verifier, err = standardwebhooks.NewWebhook(answer.Secret)
	m.must(err)
	return e
}

func (e *endpoint) expectEachOnceItIsBack(ids []string) {
	listener, err := new(net.ListenConfig).Listen(e.Context(), "tcp", e.address)
	e.must(err)
	defer func() { e.must(listener.Close()) }()
	go func() { _ = http.Serve(listener, e) }() // It ends with the listener.
	e.settlebatch("webhooks", "enable", "shop")

	e.expectEach(ids, "at the endpoint", func() []string {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		return e.delivered
	})
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = e.verifier.Verify(body, r.Header)
	}
	if err != nil {
		e.Errorf("a delivery failed its check: %v", err)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.delivered = append(e.delivered, r.Header.Get(standardwebhooks.HeaderWebhookID))
}
