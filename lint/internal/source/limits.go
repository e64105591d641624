package source

// The limits on one file. Each is far above what real projects need.
const (
	// MaxFileSize is the size in bytes of the largest file that is read.
	MaxFileSize = 32 << 20
	// MaxDepth is how deeply lists and maps may nest.
	MaxDepth = 200
	// MaxAliasExpansion is how many values a file's aliases may stand for.
	MaxAliasExpansion = 1_000_000
)
