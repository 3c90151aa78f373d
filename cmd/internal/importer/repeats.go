package importer

const (
	buckets     = 512
	bucketBytes = 8 << 10
)

// repeats finds the players with several rows. Setting ada to 10 and then to 20
// a second time would cost her the place she won in a tie, so only the last row
// is sent. Rows are dealt to buckets on disk by player, and one bucket at a time
// is in memory.
type repeats struct {
	scratch *scratch
	open    [buckets][]byte
	written [buckets][]extent

	// superseded rows have a later one for the same player and periods.
	superseded rowSet
	// followed rows have a later one for the same player.
	followed rowSet
}

func (r *repeats) add(item *item, player string, periods []byte) {
	i := item.player % buckets
	block := appendInt(appendInt(r.open[i], item.number), len(player))
	block = append(append(appendInt(block, len(player)+1+len(periods)), player...), 0)
	if r.open[i] = append(block, periods...); len(r.open[i]) >= bucketBytes {
		r.written[i], r.open[i] = append(r.written[i], r.scratch.write(r.open[i])), r.open[i][:0]
	}
}

func (r *repeats) resolve(rows int) (superseded int, err error) {
	r.superseded, r.followed = make(rowSet, rows/8+1), make(rowSet, rows/8+1)
	inPeriods, ofPlayer := map[string]int{}, map[string]int{}
	scan := func(block fields) {
		for len(block) > 0 {
			number, playerSize, key := block.int(), block.int(), string(block.bytes())
			if earlier, ok := inPeriods[key]; ok {
				r.superseded.add(earlier)
				superseded++
			}
			if earlier, ok := ofPlayer[key[:playerSize]]; ok {
				r.followed.add(earlier)
			}
			inPeriods[key], ofPlayer[key[:playerSize]] = number, number
		}
	}
	for i := range buckets {
		for _, at := range r.written[i] {
			block, err := r.scratch.read(at)
			if err != nil {
				return 0, err
			}
			scan(block)
		}
		scan(r.open[i])
		clear(inPeriods)
		clear(ofPlayer)
	}
	return superseded, nil
}

// rowSet holds a bit for each row's number.
type rowSet []byte

func (s rowSet) add(number int) { s[number/8] |= 1 << (number % 8) }

func (s rowSet) has(number int) bool { return s[number/8]&(1<<(number%8)) != 0 }
