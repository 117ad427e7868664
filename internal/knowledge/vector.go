package knowledge

import (
	"encoding/binary"
	"math"
)

// A packed vector is a float32 scale and then a signed byte for each dimension. Their product has length 1,
// unless it is all zero, so the dot product of two is their cosine.
const scaleBytes = 4

func pack(vector []float32) []byte {
	packed := make([]byte, scaleBytes+len(vector))
	var largest, squares float64
	for _, value := range vector {
		largest = max(largest, math.Abs(float64(value)))
	}
	if largest == 0 {
		return packed
	}
	for i, value := range vector {
		step := math.Round(float64(value) / largest * math.MaxInt8)
		packed[scaleBytes+i], squares = byte(int8(step)), squares+step*step
	}
	binary.LittleEndian.PutUint32(packed, math.Float32bits(float32(1/math.Sqrt(squares))))
	return packed
}

// cosine compares two packed vectors of one size.
func cosine(a, b []byte) float32 {
	scale := math.Float32frombits(binary.LittleEndian.Uint32(a)) * math.Float32frombits(binary.LittleEndian.Uint32(b))
	a, b = a[scaleBytes:], b[scaleBytes:]
	var sum int
	for ; len(a) >= 8 && len(b) >= 8; a, b = a[8:], b[8:] {
		sum += times(a[0], b[0]) + times(a[1], b[1]) + times(a[2], b[2]) + times(a[3], b[3]) +
			times(a[4], b[4]) + times(a[5], b[5]) + times(a[6], b[6]) + times(a[7], b[7])
	}
	for i := range a {
		sum += times(a[i], b[i])
	}
	return scale * float32(sum)
}

func times(a, b byte) int { return int(int8(a)) * int(int8(b)) }
