package chaos

import (
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
	"github.com/rankgate/rankgate/test/rig"
)

const boardName = "chaos"

// The first gateway has every default. The second gives up on a request after
// shortHold, so that a failover also yields not_applied and outcome_unknown.
const (
	patient, hasty = 0, 1
	shortHold      = time.Second
)

// trial is a board on a cluster of its own, two gateways, and a ledger.
type trial struct {
	*cluster
	t        *testing.T
	ledger   *ledger
	wire     *wire
	sabotage shard.Sabotage
	// clockAhead is added to the time of the gateways in this process.
	clockAhead atomic.Int64

	gateways  [2]atomic.Pointer[client.Client]
	processes [2]*process
	// witness is a third gateway, which has no index and takes no traffic.
	witness *client.Client

	stopTraffic         func()
	reads, refusedReads atomic.Int64
	failovers           []failover
}

// newTrial starts the witness and creates the board.
func newTrial(c *cluster) *trial {
	tr := &trial{cluster: c, t: c.t, ledger: newLedger(), wire: newWire(c.dial)}
	tr.witness = tr.serve(func(cfg *config.Config) { cfg.Index.Enabled = false })
	tr.createBoard(boardName)
	return tr
}

func (tr *trial) createBoard(name string) {
	await(tr.t, "the board exists", func() (api.Board, error) {
		return tr.witness.PutBoard(tr.t.Context(), name, spec.Definition{
			Regions: regions, Op: spec.Incr, Partitions: partitions, Periods: []spec.Calendar{{Name: spec.All}, {Name: spec.Daily}},
		})
	})
}

// serve starts a gateway in this process.
func (tr *trial) serve(adjust func(*config.Config)) *client.Client {
	cfg := tr.config
	adjust(&cfg)
	return connect(tr.t, rig.Start(tr.t, cfg, gateway.Options{
		Dial: tr.wire.dial, Sabotage: tr.sabotage, Logger: slog.New(slog.NewTextHandler(tr.log, nil)),
		Now: func() time.Time { return time.Now().Add(time.Duration(tr.clockAhead.Load())) },
	}).URL)
}

func holding(hold time.Duration) func(*config.Config) {
	return func(cfg *config.Config) { cfg.Limits.RequestTimeout = hold }
}

var holds = [2]time.Duration{patient: config.Default().Limits.RequestTimeout, hasty: shortHold}

// connect returns a client that neither retries nor adds ids, so that the ledger sees the gateway's own answers.
func connect(t *testing.T, url string) *client.Client {
	c, err := client.New(url, rig.AdminKey, client.WithRetries(0), client.WithoutAutomaticIDs())
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func (tr *trial) client(gateway int) *client.Client { return tr.gateways[gateway].Load() }

// layout returns the board's partitions once each has a primary that answers.
func (tr *trial) layout() []api.Partition {
	return await(tr.t, "every partition answers", func() ([]api.Partition, error) {
		seen, err := tr.witness.Cluster(tr.t.Context(), boardName)
		if err == nil && slices.ContainsFunc(seen.Partitions, func(p api.Partition) bool { return p.Players == nil }) {
			err = fmt.Errorf("the partitions are %v", seen.Partitions)
		}
		return seen.Partitions, err
	})
}

// victim is a shard that is about to fail.
type victim struct {
	primary, replica string
	partitions       []int
	others           []int
}

// victimAt returns the shard that holds a slot, once the gateways know it to be whole.
func (tr *trial) victimAt(slot int) (v victim) {
	tr.whole()
	v.primary, v.replica = tr.shardOf(slot)
	for _, p := range tr.layout() {
		if primary, _ := tr.shardOf(p.Slot); primary == v.primary {
			v.partitions = append(v.partitions, p.Index)
		} else {
			v.others = append(v.others, p.Index)
		}
	}
	return v
}

// victim returns the shard that also holds the boards' definitions, which is the worst to lose.
func (tr *trial) victim() victim { return tr.victimAt(tr.metaSlot()) }

// whole waits until every gateway sees three primaries, each with a healthy replica.
func (tr *trial) whole() {
	for _, c := range []*client.Client{tr.witness, tr.client(patient), tr.client(hasty)} {
		if c == nil {
			continue
		}
		eventually(tr.t, "the cluster is whole", func() error {
			seen, err := c.Cluster(tr.t.Context(), "")
			followed := map[string]bool{}
			for _, n := range seen.Nodes {
				if n.Healthy && n.Primary != "" {
					followed[n.Primary] = true
				}
			}
			if err == nil && (len(followed) < 3 || slices.ContainsFunc(seen.Nodes, func(n api.Node) bool { return !n.Healthy })) {
				err = fmt.Errorf("the nodes are %v", seen.Nodes)
			}
			return err
		})
	}
}

// flow waits until both gateways have acknowledged new writes to the partitions given, or to all.
func (tr *trial) flow(to ...int) {
	tr.t.Helper()
	since, enough := time.Now(), 40
	if *long {
		enough = 200
	}
	eventually(tr.t, "writes flow", func() error {
		time.Sleep(40 * time.Millisecond)
		var counts [2][partitions]int
		for _, w := range tr.ledger.find(func(w *write) bool { return w.verdict == acknowledged && w.sent.After(since) }) {
			counts[w.gateway][w.partition]++
		}
		for p := range partitions {
			if (to == nil || slices.Contains(to, p)) && min(counts[patient][p], counts[hasty][p]) < enough {
				return fmt.Errorf("by gateway and partition, %v were acknowledged", counts)
			}
		}
		return nil
	})
}

// told waits until a writer gets the verdict, and returns that write.
func (tr *trial) told(wanted verdict) write {
	tr.t.Helper()
	since := time.Now()
	return await(tr.t, "a write fails", func() (write, error) {
		found := tr.ledger.find(func(w *write) bool { return w.verdict == wanted && w.answered.After(since) })
		if found == nil {
			return write{}, fmt.Errorf("none has verdict %d", wanted)
		}
		return found[0], nil
	})
}
