package secure

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/infra/loop"
)

// ReloadEvery is how often a process reads its certificates' files. It compares their content, since events and
// times of change miss a link that is swapped, or a file on a network's disk.
const ReloadEvery = time.Second

// Watcher keeps a process's certificates up to date, and is the source of their metrics.
type Watcher struct {
	log   *slog.Logger
	pause time.Duration
	life  context.Context
	stop  context.CancelFunc
	loops sync.WaitGroup

	mutex     sync.Mutex
	bySetting map[string]*Certificates
}

// NewWatcher returns a watcher that pauses between readings. Close it.
func NewWatcher(log *slog.Logger, pause time.Duration) *Watcher {
	life, stop := context.WithCancel(context.Background())
	return &Watcher{log: log, pause: pause, life: life, stop: stop, bySetting: map[string]*Certificates{}}
}

// Close ends the watching. The certificates stay usable as they are.
func (w *Watcher) Close() {
	w.stop()
	w.loops.Wait()
}

// Watch reads the files of a setting, such as api.tls, and goes on reading them. It returns nil if TLS is off, and the
// same certificates each time that it is asked for one setting.
func (w *Watcher) Watch(setting string, files TLS) (*Certificates, error) {
	if files == (TLS{}) {
		return nil, nil
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if known := w.bySetting[setting]; known != nil {
		return known, nil
	}
	content, err := files.read()
	if err != nil {
		return nil, err
	}
	config, err := files.parse(content)
	if err != nil {
		return nil, err
	}
	c := &Certificates{setting: setting, files: files, log: w.log, inUse: content}
	c.config.Store(config)
	w.bySetting[setting] = c
	w.loops.Go(func() { w.keepUpToDate(c) })
	return c, nil
}

func (w *Watcher) keepUpToDate(c *Certificates) {
	loop.Every(w.life, w.log, "reloading "+c.setting, w.pause, func(context.Context) error {
		err := c.reload()
		c.failing.Store(err != nil)
		if err != nil {
			return fmt.Errorf("%w; the earlier certificates stay in use", err)
		}
		return nil
	})
}

var (
	expiryMetric = prometheus.NewDesc("settlebatch_certificate_expiry_timestamp_seconds",
		"When the certificate that this process shows expires, in Unix time.", []string{"setting"}, nil)
	failingMetric = prometheus.NewDesc("settlebatch_certificate_reload_failing",
		"1 while the setting's files can't be used, so that earlier ones still are.", []string{"setting"}, nil)
)

// Describe is part of prometheus.Collector.
func (w *Watcher) Describe(out chan<- *prometheus.Desc) {
	out <- expiryMetric
	out <- failingMetric
}

// Collect is part of prometheus.Collector.
func (w *Watcher) Collect(out chan<- prometheus.Metric) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for setting, c := range w.bySetting {
		failing := 0.0
		if c.failing.Load() {
			failing = 1
		}
		out <- prometheus.MustNewConstMetric(failingMetric, prometheus.GaugeValue, failing, setting)
		if c.files.hasPair() {
			expiry := float64(c.Config().Certificates[0].Leaf.NotAfter.Unix())
			out <- prometheus.MustNewConstMetric(expiryMetric, prometheus.GaugeValue, expiry, setting)
		}
	}
}
