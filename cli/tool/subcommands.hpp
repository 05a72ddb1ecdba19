#pragma once

#include "cli/tool/invocation.hpp"

namespace nightjar {

int run_up(const Invocation& invocation);
int run_down(const Invocation& invocation);
int run_supervise(const Invocation& invocation);
int run_backup(const Invocation& invocation);
int run_restore(const Invocation& invocation);
int run_env(const Invocation& invocation);
int run_status(const Invocation& invocation);
int run_sql(const Invocation& invocation);
int run_policy_check(const Invocation& invocation);
int run_policy_apply(const Invocation& invocation);
int run_policy_show(const Invocation& invocation);
int run_policy_history(const Invocation& invocation);
int run_policy_rollback(const Invocation& invocation);
int run_policy_import(const Invocation& invocation);
int run_window_open(const Invocation& invocation);
int run_window_close(const Invocation& invocation);
int run_window_auto(const Invocation& invocation);
int run_window_list(const Invocation& invocation);
int run_invite(const Invocation& invocation);
int run_join(const Invocation& invocation);
int run_host_list(const Invocation& invocation);
int run_host_drain(const Invocation& invocation);
int run_host_resume(const Invocation& invocation);
int run_host_remove(const Invocation& invocation);
int run_host_history(const Invocation& invocation);
int run_maintenance_add(const Invocation& invocation);
int run_maintenance_list(const Invocation& invocation);
int run_maintenance_remove(const Invocation& invocation);
int run_expedite(const Invocation& invocation);
int run_simulate(const Invocation& invocation);
int run_wait(const Invocation& invocation);
int run_logs(const Invocation& invocation);
int run_why(const Invocation& invocation);
int run_fetch(const Invocation& invocation);
int run_try(const Invocation& invocation);
int run_app_add(const Invocation& invocation);
int run_app_list(const Invocation& invocation);
int run_app_certify(const Invocation& invocation);
int run_app_remove(const Invocation& invocation);
int run_donor(const Invocation& invocation);
int run_snooze(const Invocation& invocation);
int run_sweep(const Invocation& invocation);
int run_collect(const Invocation& invocation);
int run_retry(const Invocation& invocation);
int run_report(const Invocation& invocation);
int run_flow(const Invocation& invocation);
int run_top(const Invocation& invocation);
int run_web(const Invocation& invocation);
int run_token_create(const Invocation& invocation);
int run_token_list(const Invocation& invocation);
int run_token_revoke(const Invocation& invocation);
int run_doctor(const Invocation& invocation);

}  // namespace nightjar
