package shard

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Info is a server's answer to INFO. Managed services block CONFIG, so settings are read here.
type Info map[string]string

// Number returns a numeric field, or 0.
func (i Info) Number(field string) float64 {
	value, _ := strconv.ParseFloat(i[field], 64)
	return value
}

// syncing reports whether a replica is still fetching its copy. It can confirm
// nothing until it has it, and the cluster will not promote an empty replica.
func (i Info) syncing() bool {
	return i["role"] == "slave" && i["master_link_status"] != "up" &&
		(i["master_link_down_since_seconds"] == "-1" || i["master_sync_in_progress"] == "1" || i["loading"] == "1")
}

func parseInfo(text string) Info {
	info := make(Info, 256)
	for line := range strings.Lines(text) {
		if field, value, found := strings.Cut(strings.TrimSpace(line), ":"); found {
			info[field] = value
		}
	}
	return info
}

// member is one line of CLUSTER NODES.
type member struct {
	id, addr string
	// follows is the id of a replica's primary.
	follows string
	// failed is the verdict of a majority, not one node's suspicion.
	failed bool
	slots  [][2]int
}

// view is what one server says of itself and of the cluster.
type view struct {
	addr    string
	info    Info
	members []member
	epoch   int64
	// doubted counts the members that it suspects or knows to have failed.
	doubted int
	// slotted is true if some member has slots.
	slotted bool
	// lead is the least by which this host's clock is ahead of the server's.
	lead time.Duration
	err  error
}

// ask fetches a server's view. CLUSTER SLOTS would hide a replica that has had no traffic.
func ask(ctx context.Context, client *redis.Client) view {
	v, asked := view{addr: client.Options().Addr}, time.Now()
	text, err := client.Info(ctx).Result()
	if v.err = err; err != nil {
		return v
	}
	v.info = parseInfo(text)
	if micros := v.info.Number("server_time_usec"); micros > 0 {
		v.lead = asked.Sub(time.UnixMicro(int64(micros)))
	}
	if version := v.info["redis_version"]; len(version) > 1 && version[1] == '.' && version[0] < '7' {
		v.err = fmt.Errorf("%w at %s: it is version %s; upgrade it to 7.0 or later", ErrMisconfigured, v.addr, version)
	} else if v.info["cluster_enabled"] != "1" {
		v.members, v.slotted = []member{{addr: v.addr, slots: [][2]int{{0, slotCount - 1}}}}, true
	} else if text, v.err = client.ClusterNodes(ctx).Result(); v.err == nil {
		v.parseNodes(text)
	}
	return v
}

func (v *view) parseNodes(text string) {
	askedHost, _, _ := net.SplitHostPort(v.addr)
	for line := range strings.Lines(text) {
		// id ip:port@bus[,hostname[,...]] flags primary ping pong epoch link slot...
		fields := strings.Fields(line)
		if len(fields) < 8 {
			continue
		}
		flags := strings.Split(fields[2], ",")
		if slices.Contains(flags, "handshake") || slices.Contains(flags, "noaddr") {
			continue
		}
		endpoint := strings.Split(fields[1]+",", ",")
		address, _, _ := strings.Cut(endpoint[0], "@")
		colon := strings.LastIndexByte(address, ':')
		m := member{
			id:      fields[0],
			addr:    net.JoinHostPort(cmp.Or(endpoint[1], address[:max(colon, 0)], askedHost), address[colon+1:]),
			follows: strings.Trim(fields[3], "-"),
			failed:  slices.Contains(flags, "fail"),
		}
		for _, span := range fields[8:] {
			from, to, _ := strings.Cut(span, "-")
			first, err := strconv.Atoi(from)
			last, _ := strconv.Atoi(cmp.Or(to, from))
			// A bracketed span marks a migration, which does not change the owner.
			if err == nil {
				m.slots = append(m.slots, [2]int{first, min(last, slotCount-1)})
			}
		}
		epoch, _ := strconv.ParseInt(fields[6], 10, 64)
		v.epoch, v.slotted = max(v.epoch, epoch), v.slotted || m.slots != nil
		if m.failed || slices.Contains(flags, "fail?") {
			v.doubted++
		}
		v.members = append(v.members, m)
	}
}

// better reports whether v should be believed over other: it knows of a later
// failover or of more nodes, or it doubts fewer of them. A node that is cut off
// suspects all the rest, and never hears the verdict on itself.
func (v *view) better(other *view) bool {
	return other == nil || cmp.Or(
		cmp.Compare(v.epoch, other.epoch),
		cmp.Compare(len(v.members), len(other.members)),
		cmp.Compare(other.doubted, v.doubted),
	) > 0
}

// onlineReplicas counts the replicas that a single server lists as following it.
func (i Info) onlineReplicas() (count int) {
	for n := range int(i.Number("connected_slaves")) {
		if line := i["slave"+strconv.Itoa(n)]; strings.Contains(line, "state=online") && !strings.Contains(line, "offset=0,") {
			count++
		}
	}
	return count
}
