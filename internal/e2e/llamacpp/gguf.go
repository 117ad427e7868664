package llamacpp

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// GGUF's codes for the types of values.
const (
	typeUint32  uint32 = 4
	typeInt32   uint32 = 5
	typeFloat32 uint32 = 6
	typeBool    uint32 = 7
	typeString  uint32 = 8
	typeArray   uint32 = 9
)

const (
	ggufVersion   uint32 = 3
	tensorFloat32 uint32 = 0
	alignment            = 32
)

// setting is one entry of a model's metadata.
type setting struct {
	key   string
	value any
}

// tensor is an array of weights. Its shape gives the fastest-changing dimension first.
type tensor struct {
	name    string
	shape   []uint64
	weights []float32
}

// encodeGGUF lays out a model file: counts, metadata, an index of the tensors, then their weights.
func encodeGGUF(settings []setting, tensors []tensor) []byte {
	var file, weights encoder
	file.WriteString("GGUF")
	file.put(ggufVersion, uint64(len(tensors)), uint64(len(settings)))
	for _, s := range settings {
		file.put(s.key)
		file.putTyped(s.value)
	}
	for _, t := range tensors {
		file.put(t.name, uint32(len(t.shape)), t.shape, tensorFloat32, uint64(weights.Len()))
		weights.put(t.weights)
		weights.align()
	}
	file.align()
	return append(file.Bytes(), weights.Bytes()...)
}

type encoder struct{ bytes.Buffer }

func (e *encoder) put(values ...any) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			e.put(uint64(len(value)), []byte(value))
		case []string:
			for _, item := range value {
				e.put(item)
			}
		default:
			if err := binary.Write(e, binary.LittleEndian, value); err != nil {
				panic(err)
			}
		}
	}
}

func (e *encoder) putTyped(value any) {
	switch value := value.(type) {
	case int:
		e.put(typeUint32, uint32(value))
	case float64:
		e.put(typeFloat32, float32(value))
	case bool:
		e.put(typeBool, value)
	case string:
		e.put(typeString, value)
	case []string:
		e.put(typeArray, typeString, uint64(len(value)), value)
	case []int32:
		e.put(typeArray, typeInt32, uint64(len(value)), value)
	case []float32:
		e.put(typeArray, typeFloat32, uint64(len(value)), value)
	default:
		panic(fmt.Sprintf("GGUF has no type for %T", value))
	}
}

func (e *encoder) align() { e.Write(make([]byte, (alignment-e.Len()%alignment)%alignment)) }
