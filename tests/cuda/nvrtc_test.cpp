// Compiling needs no GPU.
#include "cuda/jit/nvrtc.hpp"

#include <gmock/gmock.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "core/error.hpp"
#include "cuda/open.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::nvrtc_test {
namespace {

using cudafilters::UserFunction;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kHead =
    "__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {";
constexpr const char* kElfMagic = "\177ELF";

cudafilters::UserShape rgba() {
  return {cudafilters::find_format("RGBA"), cudafilters::find_format("RGBA")};
}

auto compile(const UserFunction& function, int architecture = 75) {
  return cudafilters::cuda::compile(function, rgba(), architecture);
}

std::string failure_of(const UserFunction& function) {
  try {
    compile(function);
    return "";
  } catch (const cudafilters::Error& error) {
    return error.what();
  }
}

TEST(Nvrtc, CompilesForEveryFormatWithNoWarning) {
  const UserFunction plain{"plain", std::string(kHead) + " return in.sample(y, x); }"};
  const UserFunction denoise = UserFunction::from_file(example_kernel("denoise.cu"));
  for (const cudafilters::Format& format : cudafilters::common_formats()) {
    for (const auto& compiled :
         {cudafilters::cuda::compile(plain, {&format, &format}, 75),
          cudafilters::cuda::compile(denoise, {rgba().in, &format, true, true}, 75)}) {
      EXPECT_TRUE(compiled->code.starts_with(kElfMagic)) << format.name;
      EXPECT_EQ(compiled->warnings, "") << format.name;
    }
  }
}

/// Compiles a text that defines `own`, and returns the input times `factor`.
void expect_to_compile(const std::string& own, const std::string& factor) {
  EXPECT_EQ(
      compile({"own", own + '\n' + kHead + "return in(x, y) * (" + factor + "); }"})->warnings, "")
      << own;
}

TEST(Nvrtc, AFunctionMayHaveItsOwnUseForAHelpersName) {
  expect_to_compile("#define M_PI 3.14F", "M_PI");
  expect_to_compile("constexpr int M_PI = 3; static_assert(M_PI == 3);", "M_PI");
  expect_to_compile("typedef char int64_t; static_assert(sizeof(int64_t) == 1);", "int64_t(x)");
  expect_to_compile("__device__ float luma;", "luma");
  expect_to_compile("struct dot { int size; };", "dot{x}.size");
  expect_to_compile("__device__ float gain;", "::gain");
  expect_to_compile("#define mix(a) a", "mix(x)");
  expect_to_compile("#define out 1\n#define data 2\n#define results 3", "out + data + results");
}

TEST(Nvrtc, AFunctionsOverloadsLeaveTheOthersInSight) {
  for (const std::string name : {"clamp", "mix", "fmaf"}) {
    expect_to_compile("__device__ float " + name + "(float2 a) { return a.x; }",
                      name + "(float2{}) + " + name + "(p.v[0], 0.0F, 1.0F)");
  }
  expect_to_compile("__device__ float dot(float2 a, float2 b) { return a.x * b.x; }",
                    "dot(float2{}, float2{}) + dot(in(x, y), in(y, x))");
  expect_to_compile("__device__ float erff(float2 a) { return ::erff(a.x); }", "erff(float2{})");
  expect_to_compile("__device__ float4 make_float4(float a) { return make_float4(a, a, a, a); }",
                    "make_float4(2)");
}

TEST(Nvrtc, CompilesAFunctionOnceAProcess) {
  const std::string text = std::string(kHead) + " return in(y, x); }";
  EXPECT_EQ(compile({"one", text}), compile({"one", text}));
  EXPECT_NE(compile({"one", text}), compile({"one", text}, 80));
}

TEST(Nvrtc, GivesPtxForAGpuNewerThanItself) {
  EXPECT_THAT(compile({"f", std::string(kHead) + " return in(x, y); }"}, 990)->code,
              HasSubstr(".entry"));
}

TEST(Nvrtc, ReportsErrorsInTheUsersFileAndLines) {
  const ScratchDirectory files;
  const std::string path =
      files.write(R"(my "odd" \ fïle.cu)",
                  "\xef\xbb\xbf// größe\r\n" + std::string(kHead) + "\r\n  return nonsense;\r\n}");
  EXPECT_THAT(
      failure_of(UserFunction::from_file(path)),
      AllOf(HasSubstr(path + "(3): error"), HasSubstr("nonsense"), Not(HasSubstr("CUDAFILTERS"))));
}

TEST(Nvrtc, ATypoIsTheOnlyError) {
  EXPECT_THAT(failure_of({"a.cu", "typedef long int64_t;" + std::string(kHead) +
                                      "return in(x, y) * typo; }"}),
              AllOf(HasSubstr("typo"), HasSubstr("1 error detected")));
}

TEST(Nvrtc, TakesFilesAsEditorsSaveThem) {
  const ScratchDirectory files;
  const std::string body = std::string(kHead) + "\r\n  return in(x, \\\r\n y);\r\n}";
  for (const std::string& text :
       {"\xef\xbb\xbf" + body, "// 灰色 größe\r\n" + body, "// gr\xf6\xdf\x65\n" + body,
        body + " // no last newline", "static " + body, "inline " + body}) {
    EXPECT_EQ(failure_of(UserFunction::from_file(files.write("it's a \"file\".cu", text))), "")
        << text;
  }
}

TEST(Nvrtc, ExplainsAMissingOrMisshapenFunction) {
  for (const char* wrong :
       {"__device__ int other() { return 1; }",
        "__device__ float4 pixel(int x, int y) { return {}; }",
        "__device__ float pixel(const Frame&, int, int, const Params&) { return 0; }"}) {
    EXPECT_THAT(
        failure_of({"a.cu", wrong}),
        HasSubstr("a.cu: error: there is no function __device__ float4 pixel(const Frame& in"));
  }
}

TEST(Nvrtc, SaysWhenItIsMissing) {
  g_setenv("CUDAFILTERS_NVRTC", "/nowhere/libnvrtc.so", TRUE);
  const std::string failure = failure_of({"f", std::string(kHead) + " return in(0, 0); }"});
  g_unsetenv("CUDAFILTERS_NVRTC");
  EXPECT_THAT(failure, AllOf(HasSubstr("NVRTC was not found"), HasSubstr("/nowhere/libnvrtc.so")));
}

/// Each exit is in a new process, where NVRTC is loaded and runs for the first time.
TEST(Nvrtc, TheProcessCanExitAtAnyMomentOfACompile) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_after = [](int milliseconds) {
    cudafilters::cuda::watch_for_exit();
    std::thread([] {
      for (int variant = 0;; ++variant) {
        failure_of({"f", kHead + ("return in(x, " + std::to_string(variant)) + "); }"});
      }
    }).detach();
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): which is what is tested.
  };
  for (int milliseconds = 0; milliseconds < 240; milliseconds += 12) {
    EXPECT_EXIT(exit_after(milliseconds), testing::ExitedWithCode(0), "") << milliseconds;
  }
}

TEST(Nvrtc, AWaitThatIsStoppedLeavesTheCompileToFinish) {
  const UserFunction function{"f", std::string(kHead) + " return in(x + 7, y); }"};
  std::stop_source stopping;
  stopping.request_stop();
  EXPECT_EQ(cudafilters::cuda::compile(function, rgba(), 75, stopping.get_token()), nullptr);
  EXPECT_TRUE(compile(function)->code.starts_with(kElfMagic));
}

}  // namespace
}  // namespace test::nvrtc_test
