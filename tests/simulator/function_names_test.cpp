#include "mockdriver/host/function_names.h"

#include <gtest/gtest.h>

namespace zesim::host {
namespace {

TEST(FunctionNames, KeepOnlyScopesAndTheName) {
  EXPECT_EQ(functionNameOf(nullptr), "");
  EXPECT_EQ(functionNameOf("main"), "main");
  EXPECT_EQ(functionNameOf("_ZNK2ns1C1fIiEEPKcT_"), "ns::C::f"); // char const* ns::C::f<int>(int) const
  EXPECT_EQ(functionNameOf("_ZNKR1C3getEv"), "C::get");          // C::get() const &
  EXPECT_EQ(functionNameOf("_ZN12_GLOBAL__N_14helpB5cxx11Ev"), "help");
  EXPECT_EQ(functionNameOf("_ZNK1CclEi"), "C::operator()");
  EXPECT_EQ(functionNameOf("_ZN1CltERKS_"), "C::operator<");
}

TEST(FunctionNames, MayHoldAKeyword) {
  EXPECT_EQ(functionNameOf("_Z9constructIiEvT_"), "construct");
  EXPECT_EQ(functionNameOf("_Z14apply_operatori"), "apply_operator");
  EXPECT_EQ(functionNameOf("_ZN9operators3addIiEEvT_"), "operators::add");
}

TEST(FunctionNames, AreReadableWhereTheRuntimeCannotDemangle) {
  // Clang's mangling of a pointer to a subobject, which only newer runtimes read.
  EXPECT_TRUE(functionNameOf("_ZN2v24raii7wrapperIXadsoKcL_ZNS0_4nameEEEEE5resetEv").starts_with("v2::raii::wrapper"));
  EXPECT_EQ(functionNameOf("_ZNSt6vectorI?"), "std::vector");
  EXPECT_EQ(functionNameOf("_ZN99short"), "_ZN99short");
}

} // namespace
} // namespace zesim::host
