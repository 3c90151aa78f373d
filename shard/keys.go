package shard

import (
	"crypto/sha256"
	"encoding/base64"
	"strconv"

	"github.com/rankgate/rankgate/board"
)

// keyspace is the prefix of every key. docs/storage.md describes the layout.
type keyspace string

// metaTag puts definitions, jobs and settlements in one slot, so that one script can change them together.
const metaTag = "meta"

func (k keyspace) tagged(tag string) string { return string(k) + "{" + tag + "}:" }

// marker is written before WAIT when a call may itself have written nothing.
func (k keyspace) marker(tag string) string { return k.tagged(tag) + "marker" }

func (k keyspace) format() string { return k.tagged(metaTag) + "format" }
func (k keyspace) boards() string { return k.tagged(metaTag) + "boards" }
func (k keyspace) names() string  { return k.tagged(metaTag) + "names" }
func (k keyspace) jobs() string   { return k.tagged(metaTag) + "jobs" }

func (k keyspace) webhook() string { return k.tagged(metaTag) + "webhook" }

func (k keyspace) ledger(generation string) string {
	return k.tagged(metaTag) + generation + ":ledger"
}

func (k keyspace) moderations(generation string) string {
	return k.tagged(metaTag) + generation + ":moderations"
}

func (k keyspace) winnerLists(generation string) string {
	return k.tagged(metaTag) + generation + ":winners"
}

func (k keyspace) winners(generation, list string) string {
	return k.winnerLists(generation) + ":" + list
}

// hashed stands for a user's text where that must not be kept.
func hashed(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}

func (k keyspace) erasure(player string) string {
	return k.tagged(metaTag) + "erased:" + hashed(player)
}

func (k keyspace) id(tag, generation, player, id string) string {
	return k.tagged(tag) + "id:" + hashed(generation+"\x00"+player+"\x00"+id)
}

// partition is one share of one generation of a board.
type partition struct {
	generation, tag string
	index           int
}

func partitionOf(b *board.Board, index int) partition {
	return partition{b.Generation, b.Tags[index], index}
}

// partitionKeys is the prefix of a partition's keys.
type partitionKeys string

func (k keyspace) partition(p partition) partitionKeys {
	return partitionKeys(string(k) + "{" + p.tag + "}:" + p.generation + ":" + strconv.Itoa(p.index) + ":")
}

func (k partitionKeys) state() string                 { return string(k) + "state" }
func (k partitionKeys) bans() string                  { return string(k) + "bans" }
func (k partitionKeys) datasets() string              { return string(k) + "datasets" }
func (k partitionKeys) token(writer string) string    { return string(k) + "token:" + writer }
func (k partitionKeys) players(dataset string) string { return string(k) + dataset + ":players" }
func (k partitionKeys) seen(dataset string) string    { return string(k) + dataset + ":seen" }
func (k partitionKeys) log(dataset string) string     { return string(k) + dataset + ":log" }

func (k partitionKeys) ranking(dataset string, region int) string {
	return string(k) + dataset + ":r" + strconv.Itoa(region)
}
