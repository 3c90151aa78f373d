package shard

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
)

const slotCount = 16384

// slotOf is the cluster's CRC16 (XMODEM) of a hash tag.
func slotOf(tag string) int {
	var crc uint16
	for i := range len(tag) {
		crc ^= uint16(tag[i]) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
	}
	return int(crc % slotCount)
}

// slotTags holds a short hash tag for each slot.
var slotTags = sync.OnceValue(func() *[slotCount]string {
	var tags [slotCount]string
	for n, missing := int64(0), slotCount; missing > 0; n++ {
		tag := strconv.FormatInt(n, 36)
		if slot := slotOf(tag); tags[slot] == "" {
			tags[slot] = tag
			missing--
		}
	}
	return &tags
})

// place chooses hash tags that deal partitions out over the primaries in turn.
// A primary's partitions are spaced over its slots, so that moving a share of
// the slots to a new node moves that share of the board.
func (t *topology) place(partitions int) []string {
	owned := make([][]int, len(t.primaries))
	for slot, owner := range t.slots {
		if i := slices.Index(t.primaries, owner); i >= 0 {
			owned[i] = append(owned[i], slot)
		}
	}
	first, shift := rand.IntN(len(owned)), rand.Float64()
	turns := (partitions + len(owned) - 1) / len(owned)
	tags := make([]string, partitions)
	for i := range tags {
		slots := owned[(first+i)%len(owned)]
		tags[i] = slotTags()[slots[int((float64(i/len(owned))+shift)/float64(turns)*float64(len(slots)))%len(slots)]]
	}
	return tags
}
