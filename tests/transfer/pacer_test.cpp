// On a clock of the test's own, so that nothing here is timed.
#include "transfer/pacer.hpp"

#include <gtest/gtest.h>
#include <sys/prctl.h>

#include <thread>

#include "tests/support/image.hpp"
#include "transfer/dozer.hpp"

namespace test::pacer_test {
namespace {

using namespace std::chrono_literals;
using cudafilters::Timer;
using Duration = Timer::Duration;

/// It oversleeps as Linux does.
class PretendedTimer final : public Timer {
 public:
  [[nodiscard]] TimePoint now() const override { return now_; }
  void sleep(Duration duration) override {
    now_ += duration + wake_up + std::chrono::microseconds(pick(random_, -10, 10));
    busy += 10us;
  }
  void yield() override {
    now_ += 1us;
    busy += 1us;
  }

  Duration wake_up = 25us;
  Duration busy{};

 private:
  TimePoint now_;
  Random random_{5};
};

class Pacing : public testing::Test {
 protected:
  /// Shares of the work's time.
  struct Cost {
    double delay = 0;
    double cpu = 0;
  };

  /// Each piece of work takes from `least` to `most`.
  Cost wait_for(int pieces, std::chrono::microseconds least, std::chrono::microseconds most) {
    const Timer::TimePoint start = timer_.now();
    timer_.busy = {};
    std::chrono::duration<double> work{};
    for (int piece = 0; piece < pieces; ++piece) {
      const std::chrono::microseconds length(
          pick(random_, static_cast<int>(least.count()), static_cast<int>(most.count())));
      const Timer::TimePoint queued = timer_.now();
      waiter_->wait(queued, [&] { return timer_.now() >= queued + length; });
      EXPECT_GE(timer_.now(), queued + length);
      work += length;
    }
    return {((timer_.now() - start) / work) - 1, timer_.busy / work};
  }

  PretendedTimer timer_;
  cudafilters::Pacer pacer_{timer_};
  cudafilters::Waiter* waiter_ = &pacer_;
  Random random_{7};
};

TEST_F(Pacing, SteadyWorkIsMostlySleptThrough) {
  for (const auto length : {300us, 800us, 3000us, 20000us}) {
    wait_for(40, length, length * 21 / 20);
    const Cost cost = wait_for(200, length, length * 21 / 20);
    EXPECT_LT(cost.delay, 0.03) << length.count();
    EXPECT_LT(cost.cpu, 0.25) << length.count();
  }
}

TEST_F(Pacing, WorkThatIsShorterThanASleepIsNotDelayed) {
  EXPECT_LT(wait_for(200, 5us, 20us).delay, 0.001);
}

TEST_F(Pacing, AShortWaitIsMostlySleptThrough) {
  wait_for(40, 80us, 120us);
  const Cost cost = wait_for(200, 80us, 120us);
  EXPECT_LT(cost.delay, 0.05);
  EXPECT_LT(cost.cpu, 0.4);
}

TEST_F(Pacing, AMachineThatWakesSlowlyIsNotLate) {
  for (const auto wake_up : {70us, 110us, 25us}) {
    timer_.wake_up = wake_up;
    wait_for(40, 140us, 150us);
    const Cost cost = wait_for(200, 140us, 150us);
    EXPECT_LT(cost.delay, 0.03) << wake_up.count();
    EXPECT_LT(cost.cpu, 0.3) << wake_up.count();
  }
}

TEST(Timer, ASleepLeavesTheThreadsSlackAsItWas) {
  std::thread([] {
    prctl(PR_SET_TIMERSLACK, 12345UL);
    Timer::real().sleep(1us);
    EXPECT_EQ(prctl(PR_GET_TIMERSLACK), 12345);
  }).join();
}

TEST_F(Pacing, WorkThatHasEndedCostsNothing) {
  wait_for(40, 800us, 800us);
  const Timer::TimePoint before = timer_.now();
  pacer_.wait(before, [] { return true; });
  EXPECT_EQ(timer_.now(), before);
}

TEST_F(Pacing, SmallerFramesAreFollowedWithinAFew) {
  wait_for(40, 3000us, 3000us);
  wait_for(4, 100us, 100us);
  EXPECT_LT(wait_for(100, 100us, 100us).delay, 0.1);
}

TEST_F(Pacing, OneWaitIsEnoughToLearnFrom) {
  wait_for(1, 600us, 600us);
  EXPECT_LT(wait_for(4, 600us, 600us).cpu, 0.2);
  wait_for(4, 300us, 300us);
  EXPECT_LT(wait_for(4, 300us, 300us).cpu, 0.3);
}

TEST_F(Pacing, LargerFramesAreNotSpunOnEvenAtFirst) {
  wait_for(40, 100us, 100us);
  const Cost cost = wait_for(10, 10000us, 10000us);
  EXPECT_LT(cost.delay, 0.1);
  EXPECT_LT(cost.cpu, 0.2);
}

TEST_F(Pacing, ASharedGpuMakesTheEndAnyonesGuess) {
  const Cost cost = wait_for(500, 400us, 6000us);
  EXPECT_LT(cost.delay, 0.1);
  EXPECT_LT(cost.cpu, 0.3);
}

class Dozing : public Pacing {
 protected:
  Dozing() { waiter_ = &dozer_; }

  cudafilters::Dozer dozer_{timer_};
};

TEST_F(Dozing, ItSleepsAboutOnceAndWakesATenthLate) {
  for (const auto length : {1500us, 6000us}) {
    wait_for(30, length, length * 11 / 10);
    const Cost cost = wait_for(200, length, length * 11 / 10);
    EXPECT_LT(cost.delay, 0.1) << length.count();
    EXPECT_LT(timer_.busy, 200 * 13us) << length.count();  // A sleep costs 10.
  }
}

TEST_F(Dozing, ItGetsOverAStallAndFollowsWorkThatBecomesQuick) {
  wait_for(30, 3000us, 3000us);
  wait_for(1, 500000us, 500000us);
  EXPECT_LT(wait_for(5, 3000us, 3000us).delay, 0.3);
  wait_for(60, 500us, 500us);
  EXPECT_LT(wait_for(20, 500us, 500us).delay, 0.2);
}

}  // namespace
}  // namespace test::pacer_test
