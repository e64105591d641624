package source

// The limits on one file. Each is far above what real projects need.
const (
	// MaxFileSize is the size in bytes of the largest file that is read.
	MaxFileSize = 32 << 20
	// MaxEntries is how many lines, keys and items a file may have together.
	MaxEntries = 3_000_000
	// MaxDepth is how deeply lists and maps may nest.
	MaxDepth = 200
	// MaxAliasExpansion is how many values a file's aliases may stand for. A
	// string counts once more for each bytesPerValue of its length.
	MaxAliasExpansion = 1_000_000
	bytesPerValue     = 100
)

// entries estimates a text's values from its punctuation. A parsed value takes
// hundreds of bytes, so parsing to count them would defeat the limit.
func entries(text string) (count int) {
	for i := range len(text) {
		switch text[i] {
		case '\n', ',', ':', '=', '[', '{':
			count++
		case ' ':
			if i > 0 && text[i-1] == '-' {
				count++
			}
		}
	}
	return count
}
