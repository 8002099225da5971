#include "core/files/user_function.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "core/error.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::user_function_test {
namespace {

using cudafilters::UserFunction;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

void expect_refused(const std::string& path, const std::string& cause) {
  EXPECT_THAT([&] { UserFunction::from_file(path); },
              ThrowsMessage<cudafilters::Error>(AllOf(HasSubstr(path), HasSubstr(cause))));
}

TEST(UserFunction, NamesWhatIsWrongWithAFile) {
  const ScratchDirectory files;
  expect_refused(files.path("missing.cu"), "No such file");
  expect_refused(files.path(), "not a regular file");
  ASSERT_EQ(mkfifo(files.path("pipe.cu").c_str(), 0600), 0);
  expect_refused(files.path("pipe.cu"), "not a regular file");
  expect_refused("/proc/self/mem", "Input/output error");  // Unreadable even to root.
  expect_refused(files.write("empty.cu", ""), "empty");
  expect_refused(files.write("blank.cu", "\xef\xbb\xbf \r\n"), "empty");
  expect_refused(files.write("utf16.cu", std::string("a\0b\0", 4)), "UTF-8");
  expect_refused(files.write("large.cu", std::string((1 << 20) + 1, 'a')), "1 MiB");
  EXPECT_EQ(UserFunction::from_file(files.write("limit.cu", std::string(1 << 20, 'a'))).text.size(),
            1U << 20);
}

TEST(UserFunction, DropsTheByteOrderMarkAndCarriageReturns) {
  EXPECT_EQ(UserFunction::from_text("f", "\xef\xbb\xbfone\r\ntwo\rthree").text, "one\ntwo\nthree");
}

}  // namespace
}  // namespace test::user_function_test
