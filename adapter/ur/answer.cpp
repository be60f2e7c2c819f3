#include "adapter/ur/answer.h"

#include <cstring>

namespace zesim::adapter::ur {

Answer::Answer(size_t capacity, void* value, size_t* sizeOut) : capacity_(capacity), value_(value), sizeOut_(sizeOut) {
  demand(value || capacity == 0, UR_RESULT_ERROR_INVALID_NULL_POINTER, "a size was given without a buffer");
  demand(value || sizeOut, UR_RESULT_ERROR_INVALID_NULL_POINTER, "neither the value nor its size was asked for");
  demand(!value || capacity > 0, UR_RESULT_ERROR_INVALID_SIZE, "a buffer was given with a size of zero");
}

ur_result_t Answer::bytes(const void* data, size_t size) const {
  demand(!value_ || capacity_ >= size, UR_RESULT_ERROR_INVALID_SIZE, "the buffer is too small for the value");
  if (value_ && size > 0)
    std::memcpy(value_, data, size);
  if (sizeOut_)
    *sizeOut_ = size;
  return UR_RESULT_SUCCESS;
}

} // namespace zesim::adapter::ur
