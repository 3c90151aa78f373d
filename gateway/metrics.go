package gateway

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/shard"
)

// metrics are labelled by route, error code, limit and Redis node alone, never by anything a caller chooses.
type metrics struct {
	latency   *prometheus.HistogramVec
	errors    *prometheus.CounterVec
	shed      *prometheus.CounterVec
	batchSize prometheus.Histogram
	handler   http.Handler
}

func newMetrics(g *Gateway) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), nodeCollector{g})
	with := promauto.With(prometheus.WrapRegistererWithPrefix("rankgate_", registry))
	counter := func(name, help string, read func() uint64) {
		with.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge := func(name, help string, read func() float64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	counter("cache_hits_total", "Reads answered without a refresh of their own.", func() uint64 { return g.cache.Hits.Load() })
	counter("cache_misses_total", "Refreshes of the cache.", func() uint64 { return g.cache.Misses.Load() })
	counter("index_hits_total", "Reads answered by a rank index.", func() uint64 { return g.indexes.Status().Hits })
	counter("index_misses_total", "Reads that found no rank index and scattered.", func() uint64 { return g.indexes.Status().Misses })
	counter("scatters_total", "Reads answered by scatter.", func() uint64 { return g.scatter.Views.Load() + g.refresher.Scatter.Views.Load() })
	counter("redis_retries_total", "Attempts at Redis that failed.", func() uint64 { return g.store.Retries() })
	counter("settlements_total", "Periods that this gateway settled.", func() uint64 { return g.keeper.Settlements.Load() })
	counter("job_failures_total", "Background jobs that failed and will be retried.", func() uint64 { return g.keeper.JobFailures.Load() })
	counter("webhook_failures_total", "Webhook attempts that failed.", func() uint64 { return g.keeper.WebhookFailures.Load() })
	gauge("index_bytes", "Memory held by rank indexes and exports.", func() float64 { return float64(g.indexes.Status().Bytes) })
	gauge("index_entries", "Entries held by rank indexes and exports.", func() float64 { return float64(g.indexes.Status().Entries) })
	gauge("index_ready", "Rank indexes that are serving.", func() float64 { return float64(g.indexes.Status().Ready) })
	gauge("index_warm_seconds", "How long the latest index took to warm.", func() float64 { return g.indexes.Status().WarmedIn.Seconds() })
	gauge("job_lag_seconds", "How overdue the longest-waiting background job is.", func() float64 { return time.Duration(g.keeper.Lag.Load()).Seconds() })
	gauge("settlement_lag_seconds", "How long after its grace the latest period was settled.", func() float64 { return time.Duration(g.keeper.SettlementLag.Load()).Seconds() })
	gauge("requests_in_flight", "Requests being worked on.", func() float64 { return float64(g.admission.active[brief].Load()) })
	gauge("live_subscribers", "Open live streams.", func() float64 { return float64(g.admission.active[endless].Load()) })
	gauge("redis_ready", "1 if every slot has a working primary.", func() float64 { return float64(bit(g.store.Ready() == nil)) })
	gauge("unreplicated_shards", "Primaries whose writes are acknowledged without a replica.", func() (count float64) {
		for _, node := range g.store.Nodes() {
			count += float64(bit(node.Slots > 0 && node.Copies == 0))
		}
		return count
	})
	for _, b := range []*budget{g.admission.bodies, g.admission.answers, g.admission.refreshes} {
		with.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "budget_used_bytes", Help: "Memory set aside for large bodies, answers and cache refreshes.", ConstLabels: prometheus.Labels{"budget": b.name},
		}, func() float64 { return float64(b.ordinary.used.Load() + b.large.used.Load()) })
	}
	m := &metrics{
		shed: with.NewCounterVec(prometheus.CounterOpts{Name: "shed_total", Help: "Refusals for overload, by the limit that was reached."}, []string{"limit"}),
		latency: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "request_duration_seconds", Help: "Time to answer, by route.", Buckets: prometheus.ExponentialBuckets(0.000125, 2, 17),
		}, []string{"route"}),
		errors: with.NewCounterVec(prometheus.CounterOpts{Name: "errors_total", Help: "Refused requests and batch items, by error code."}, []string{"code"}),
		batchSize: with.NewHistogram(prometheus.HistogramOpts{
			Name: "commit_batch_size", Help: "Changes in each script that Redis ran.", Buckets: prometheus.ExponentialBuckets(1, 2, 10),
		}),
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
	}
	// An alert on an increase would miss the first one of a series that began at 1.
	for _, code := range []fault.Code{fault.Internal, fault.Unavailable, fault.NotApplied, fault.OutcomeUnknown} {
		m.errors.WithLabelValues(string(code))
	}
	m.shed.WithLabelValues(paceNames[brief])
	return m
}

func (g *Gateway) serveMetrics(r *request) error {
	g.metrics.handler.ServeHTTP(r.c.Writer, r.c.Request)
	return nil
}

// nodeCollector reports what each Redis node last said of itself.
type nodeCollector struct{ g *Gateway }

type nodeMetric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
	read func(*shard.Node) float64
}

func perNode(name, help string, kind prometheus.ValueType, read func(*shard.Node) float64) nodeMetric {
	return nodeMetric{prometheus.NewDesc("rankgate_redis_"+name, help, []string{"node", "role"}, nil), kind, read}
}

func infoField(field string) func(*shard.Node) float64 {
	return func(n *shard.Node) float64 { return n.Info.Number(field) }
}

var nodeMetrics = []nodeMetric{
	perNode("up", "1 if the node answers and does its job.", prometheus.GaugeValue, func(n *shard.Node) float64 { return float64(bit(n.Healthy())) }),
	perNode("evicting", "1 if the node's eviction policy could drop keys.", prometheus.GaugeValue, func(n *shard.Node) float64 { return float64(bit(n.Evicts())) }),
	perNode("memory_bytes", "Memory in use.", prometheus.GaugeValue, infoField("used_memory")),
	perNode("max_memory_bytes", "The node's maxmemory, or 0.", prometheus.GaugeValue, infoField("maxmemory")),
	perNode("fragmentation_ratio", "Resident memory over memory in use.", prometheus.GaugeValue, infoField("mem_fragmentation_ratio")),
	perNode("fragmentation_bytes", "Resident memory less memory in use.", prometheus.GaugeValue, infoField("mem_fragmentation_bytes")),
	perNode("aof_enabled", "1 if the node keeps an append-only file.", prometheus.GaugeValue, infoField("aof_enabled")),
	perNode("aof_delayed_fsyncs_total", "Times that writes waited for a slow disk.", prometheus.CounterValue, infoField("aof_delayed_fsync")),
	perNode("fork_seconds", "How long the latest fork stalled the node.", prometheus.GaugeValue, func(n *shard.Node) float64 { return n.Info.Number("latest_fork_usec") / 1e6 }),
	perNode("persistence_failing", "1 if the latest write to disk failed.", prometheus.GaugeValue, func(n *shard.Node) float64 { return float64(bit(n.Info.PersistenceFailing())) }),
}

func (c nodeCollector) Describe(descs chan<- *prometheus.Desc) {
	for _, metric := range nodeMetrics {
		descs <- metric.desc
	}
}

func (c nodeCollector) Collect(metrics chan<- prometheus.Metric) {
	// A replaced node can linger in the cluster's list under its successor's address.
	seen := map[string]bool{}
	for _, node := range c.g.nodes() {
		reported := nodeMetrics
		if !node.Answering {
			// Only that it is down: the rest would be old news, or zeros.
			reported = nodeMetrics[:1]
		}
		for i := 0; !seen[node.Address] && i < len(reported); i++ {
			metric := reported[i]
			metrics <- prometheus.MustNewConstMetric(metric.desc, metric.kind, metric.read(&node), node.Address, node.Role())
		}
		seen[node.Address] = true
	}
}
