import { History } from "lucide-react";
import { useEffect, useState } from "react";
import { api, refresh, useApi } from "../../api/client";
import { dayName } from "../../lib/times";
import { Button } from "../../ui/Button";
import { Segments } from "../../ui/fields";
import { List, Section } from "../../ui/lists";
import { Empty, Loaded, Unreachable } from "../../ui/states";
import { RunRow } from "./RunRow";
import { type Group, type Run, standing } from "./runs";
import RunSheet from "./RunSheet";

const PAGE = 30;
type Filter = Group | "all";
const FILTERS = [
  ["all", "All"],
  ["pending", "Pending"],
  ["accepted", "Accepted"],
  ["rejected", "Rejected"],
] as const;

export default function Activity() {
  const [filter, setFilter] = useState<Filter>("all");
  const [opened, setOpened] = useState<Run>();
  const [unreachable, setUnreachable] = useState<Record<string, object>>();

  // Spends that were made from another home are only on the chain. The list says by itself if the server is down.
  useEffect(() => {
    const read = api("get", "/runs", { query: { refresh: true, limit: 1 } });
    read
      .then((runs) => setUnreachable(runs.unreachable))
      .then(
        () => refresh("/runs"),
        () => null,
      );
  }, []);

  return (
    <>
      <Segments<Filter> label="Show" value={filter} options={[...FILTERS]} onChange={setFilter} />
      <Unreachable of={unreachable} what="Spends made elsewhere could not be read" />
      <Runs filter={filter} onOpen={setOpened} />
      {opened && <RunSheet known={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}

/** One page, and after it the next, which starts where this one now ends. */
function Runs({ filter, before, onOpen }: { filter: Filter; before?: string; onOpen: (run: Run) => void }) {
  const page = useApi("/runs", { query: { limit: PAGE, before } }, { keepPreviousData: true });
  const [goesOn, setGoesOn] = useState(false);
  return (
    <Loaded from={page}>
      {({ runs }) => {
        const shown = runs.filter((run) => filter === "all" || standing(run).group === filter);
        const days = [...new Set(shown.map((run) => dayName(run.created_at)))];
        const last = runs[PAGE - 1]?.run_id;
        return (
          <>
            {days.map((day) => (
              <Section key={day} title={day}>
                <List>
                  {shown
                    .filter((run) => dayName(run.created_at) === day)
                    .map((run) => (
                      <RunRow key={run.run_id} run={run} onClick={() => onOpen(run)} />
                    ))}
                </List>
              </Section>
            ))}
            {!shown.length && !before && !goesOn && (
              <Empty
                icon={History}
                title={filter === "all" ? "No activity yet" : `Nothing ${filter}${last ? " lately" : ""}`}
              >
                Each request shows up here as it happens.
              </Empty>
            )}
            {last &&
              (goesOn ? (
                <Runs filter={filter} before={last} onOpen={onOpen} />
              ) : (
                <Button onClick={() => setGoesOn(true)}>Show earlier</Button>
              ))}
          </>
        );
      }}
    </Loaded>
  );
}
