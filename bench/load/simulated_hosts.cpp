#include <deque>
#include <random>

#include "bench/load/load.hpp"
#include "cli/client/output.hpp"
#include "core/ids.hpp"
#include "core/outcome.hpp"
#include "wire/certificates.hpp"
#include "wire/tls.hpp"
#include "wire/versions.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

// What the hosts have in common.
struct Site {
  EventLoop loop;
  Address scheduler;
  std::string authority;
  std::string secret;
  std::string key = new_key();
  std::string public_key = public_key_of(key);
  std::size_t hosts = 0;
  std::size_t connected = 0;
  // They all dial from one address, from which the scheduler takes only so many at once.
  std::size_t free_turns = 100;
  std::deque<std::function<void()>> in_line;
  std::minstd_rand random{1};

  void take_turn(std::function<void()> dial) {
    free_turns > 0 ? (--free_turns, dial()) : in_line.push_back(std::move(dial));
  }
  void end_turn() {
    ++free_turns;
    if (in_line.empty()) return;
    take_turn(std::move(in_line.front()));
    in_line.pop_front();
  }
  Duration some_of(Duration span) { return span * static_cast<std::int64_t>(1 + random() % 1000) / 1000; }
};

class SimulatedHost {
 public:
  SimulatedHost(Site& site, std::size_t number, std::uint32_t slots) : site_(site) {
    facts_.set_name(formatted("node{}", number));
    facts_.set_slots(slots);
    facts_.set_processors(slots);
    facts_.set_memory_bytes(std::uint64_t{slots} << 32U);
    facts_.set_arch("lx-amd64");
    facts_.set_speed(1);
    facts_.set_incarnation("boot folder");
    for (std::uint32_t index = 0; index < slots; ++index) facts_.add_topology()->set_number(index);
    dial();
  }

 private:
  void dial() {
    site_.take_turn([this] {
      has_turn_ = true;
      if (!tls_) tls_.emplace(site_.loop, site_.authority, certificate_, site_.key);
      dialling_ = tls_->dial(site_.scheduler, 10s, [this](Handshake result) {
        if (!(link_ = std::move(result.link))) return lose();
        link_->set_handlers({std::bind_front(&SimulatedHost::on_answer, this), [this] { lose(); }});
        wire::Request request;
        request.mutable_knock()->set_protocol(protocol_version);
        if (certificate_.empty()) {
          request.mutable_enrol()->set_secret(site_.secret);
          request.mutable_enrol()->set_name(facts_.name());
          request.mutable_enrol()->set_public_key(site_.public_key);
        }
        link_->send(request);
      });
    });
  }

  void lose(Duration rest = 500ms) {
    link_.reset();
    site_.connected -= std::exchange(is_welcome_, false) ? 1 : 0;
    if (std::exchange(has_turn_, false)) site_.end_turn();
    beat_timer_->cancel();
    load_timer_->cancel();
    retry_timer_->set(rest);
  }

  void on_answer(std::string_view frame) {
    if (wire::Reply reply; certificate_.empty()) {
      if (!parse(frame, reply) || !reply.has_papers()) throw std::runtime_error(reply.failure().message());
      certificate_ = reply.papers().certificate();
      tls_.reset();
      return lose({});
    }
    if (wire::Orders answer; !parse(frame, answer) || answer.has_rejection()) return lose();
    wire::Request request;
    wire::HostHello& hello = *request.mutable_hello();
    *hello.mutable_facts() = facts_;
    hello.mutable_beat()->set_sent_us(since_boot().count());
    for (const auto& [key, report] : attempts_) *hello.add_attempts() = report;
    link_->set_handlers({std::bind_front(&SimulatedHost::on_orders, this), [this] { lose(); }});
    link_->send(request);
    has_turn_ = false;
    site_.end_turn();
  }

  void on_orders(std::string_view frame) {
    wire::Orders orders;
    if (!parse(frame, orders) || orders.has_rejection()) return lose();
    if (!std::exchange(is_welcome_, true) && ++site_.connected == site_.hosts) print("connected\n"), flush_out();
    if (orders.has_beat()) lease_us_ = orders.beat().lease_us();
    if (orders.has_terms()) {
      terms_ = orders.terms();
      beat_timer_->set(site_.some_of(Duration{terms_.beat_us()}));
      load_timer_->set(site_.some_of(Duration{terms_.load_interval_us()}));
    }
    for (const AttemptId& id : orders.recorded()) attempts_.erase(key_of(id));
    JobRecord job;
    job.ParseFromString(orders.job().record());
    wire::Reports reports;
    for (const LiveAttempt& attempt : orders.starts()) {
      AttemptReport& known = attempts_[key_of(attempt.id())];
      *known.mutable_id() = attempt.id();
      if (job.spec().name().starts_with("instant")) end(known, EXITED, "exited with status 0", reports);
    }
    for (const LiveAttempt& order : orders.steers()) {
      if (order.has_stop() && attempts_.contains(key_of(order.id())))
        end(attempts_.at(key_of(order.id())), order.stop().ending(), order.stop().cause(), reports);
    }
    if (!reports.attempts().empty()) link_->send(reports);
  }

  static void end(AttemptReport& attempt, Ending ending, const std::string& cause, wire::Reports& reports) {
    Outcome& outcome = *attempt.mutable_outcome() = make_outcome(ending, cause, wall_clock());
    outcome.set_started_us(outcome.ended_us() - 1000);
    outcome.set_exit_status(ending == EXITED ? 0 : 137);
    Usage& usage = *outcome.mutable_usage();
    usage.set_user_us(600), usage.set_system_us(300), usage.set_minor_faults(90), usage.set_voluntary_switches(1);
    usage.set_max_resident_bytes(1'700'000), usage.set_max_virtual_bytes(1'700'000);
    *reports.add_attempts() = attempt;
  }

  void beat() {
    wire::Reports reports;
    reports.mutable_beat()->set_sent_us(since_boot().count());
    reports.mutable_beat()->set_lease_us(lease_us_);
    // As often as a shepherd measures a task that has run for long.
    if (since_boot() >= usage_due_) {
      usage_due_ = since_boot() + 20s;
      for (const auto& [key, report] : attempts_) {
        LiveUsage& usage = *reports.add_usage();
        usage.set_job(raw(key.job)), usage.set_task(key.task), usage.set_attempt(key.number);
        usage.set_cpu_seconds(seconds(since_boot())), usage.set_resident_bytes(1U << 30U),
            usage.set_max_resident_bytes(1U << 30U);
      }
    }
    link_->send(reports);
    if (terms_.beat_us() > 0) beat_timer_->set(Duration{terms_.beat_us()});
  }

  void report_load() {
    wire::Reports reports;
    reports.mutable_load()->set_load_average(static_cast<double>(attempts_.size()));
    reports.mutable_load()->set_clock_us(micros(wall_clock()));
    link_->send(reports);
    load_timer_->set(Duration{terms_.load_interval_us()});
  }

  Site& site_;
  HostFacts facts_;
  std::string certificate_;
  std::optional<Tls> tls_;
  std::shared_ptr<void> dialling_;
  std::unique_ptr<Link> link_;
  bool has_turn_ = false;
  bool is_welcome_ = false;
  wire::Terms terms_;
  std::int64_t lease_us_ = 0;
  Duration usage_due_{};
  std::map<AttemptKey, AttemptReport> attempts_;
  std::unique_ptr<Timer> retry_timer_ = site_.loop.timer([this] { dial(); });
  std::unique_ptr<Timer> beat_timer_ = site_.loop.timer([this] { beat(); });
  std::unique_ptr<Timer> load_timer_ = site_.loop.timer([this] { report_load(); });
};

}  // namespace

void simulate_hosts(const ClusterFolder& folder, std::size_t count, std::uint32_t slots) {
  Site site{.secret = random_bytes(16), .hosts = count};
  wire::Request request;
  request.mutable_invite()->set_secret(site.secret);
  request.mutable_invite()->set_uses(static_cast<std::uint32_t>(count));
  request.mutable_invite()->set_expires_us(micros(wall_clock() + 1h));
  site.scheduler = Address::parse(Connection(folder).ask(request).token().schedulers(0));
  // The scheduler sends its authority along. On loopback, that can be taken on trust.
  std::deque<SimulatedHost> hosts;
  const auto first = Tls(site.loop, "", "", "").dial(site.scheduler, 10s, [&](const Handshake& result) {
    site.authority = result.chain.at(result.chain.size() - 1);
    while (hosts.size() < count) hosts.emplace_back(site, hosts.size() + 1, slots);
  });
  site.loop.run();
}

}  // namespace nightjar
