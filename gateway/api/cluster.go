package api

// Cluster answers GET /v1/cluster[?board=NAME]: the Redis nodes as this gateway
// sees them, where the board's partitions lie, and the gateway's own counters.
type Cluster struct {
	Nodes      []Node      `json:"nodes"`
	Partitions []Partition `json:"partitions,omitzero"`
	Cache      HitRate     `json:"cache"`
	Index      HitRate     `json:"index"`
}

// Node is one Redis server.
type Node struct {
	Address string `json:"address"`
	// Role is "primary" or "replica".
	Role string `json:"role"`
	// Primary is the address that a replica follows.
	Primary     string `json:"primary,omitzero"`
	Healthy     bool   `json:"healthy"`
	Slots       int    `json:"slots"`
	MemoryBytes int64  `json:"memory_bytes"`
	// CPUSeconds is the processor time that the server has used since it started.
	CPUSeconds float64 `json:"cpu_seconds"`
}

// Partition is one share of a board, with its players in the default period.
// Players is absent while its node cannot be reached.
type Partition struct {
	Index   int    `json:"index"`
	Slot    int    `json:"slot"`
	Node    string `json:"node"`
	Players *int   `json:"players,omitzero"`
}

// HitRate counts requests since the gateway started.
type HitRate struct {
	Hits   uint64 `json:"hits"`
	Misses uint64 `json:"misses"`
}

// The levels of a Finding.
const (
	LevelOK      = "ok"
	LevelWarning = "warning"
	LevelProblem = "problem"
)

// Report answers GET /v1/doctor[?verify=BOARD].
type Report struct {
	// Healthy is true when no finding is a problem.
	Healthy  bool      `json:"healthy"`
	Findings []Finding `json:"findings"`
}

// Finding is the result of one check. Advice says what to do unless Level is ok.
type Finding struct {
	Check   string `json:"check"`
	Level   string `json:"level"`
	Message string `json:"message"`
	Advice  string `json:"advice,omitzero"`
}
