import { useState } from "react";
import { type Answer, useApi } from "../../api/client";
import { useNetwork } from "../../api/wallet";
import { percent, scaled, short, sum } from "../../lib/amounts";
import { date, weekday } from "../../lib/times";
import { Chips } from "../../ui/fields";
import { Section } from "../../ui/lists";
import { Loaded } from "../../ui/states";

const DAYS = 7;

export function Spending() {
  const { network } = useNetwork();
  const query = { network: network?.name, days: DAYS, utc_offset: -new Date().getTimezoneOffset() };
  const spending = useApi(network ? "/spending" : null, { query });
  return (
    <Section title="Spending">
      <Loaded from={spending}>{(data) => <Chart {...data} />}</Loaded>
    </Section>
  );
}

function Chart({ days, spent }: Answer<"Spending">) {
  const symbols = [...new Set(spent.map(({ amount }) => amount.token.symbol))];
  const [chosen, setChosen] = useState("USDC");
  const [chosenDay, setChosenDay] = useState<string>();
  const symbol = symbols.includes(chosen) ? chosen : symbols[0];
  const bars = days.map((day) => {
    const own = spent.filter((each) => each.day === day && each.amount.token.symbol === symbol);
    return { day: `${day}T12:00`, total: sum(own.map(({ amount }) => amount.amount)) };
  });
  const highest = bars.reduce((most, { total }) => (scaled(total) > scaled(most) ? total : most), "0");
  const shown = sum(bars.filter(({ day }) => !chosenDay || day === chosenDay).map(({ total }) => total));

  return (
    <div className="card stack">
      <div>
        <span className="caption">{chosenDay ? date(chosenDay) : `Last ${DAYS} days`}</span>
        <p className={symbol ? "sum" : "muted"}>
          {symbol ? `${short(shown)} ${symbol}` : "Nothing has left the account."}
        </p>
      </div>
      <div className={`chart ${symbol ? "" : "flat"}`}>
        {bars.map(({ day, total }) => (
          <button
            key={day}
            type="button"
            aria-label={`${weekday(day)}: ${short(total)} ${symbol ?? ""}`}
            aria-pressed={day === chosenDay}
            onClick={() => setChosenDay(day === chosenDay ? undefined : day)}
          >
            <span className="well">
              <span
                className={`bar ${scaled(total) ? "" : "none"}`}
                style={{ height: `${percent(total, highest)}%` }}
              />
            </span>
            {weekday(day)}
          </button>
        ))}
      </div>
      {symbols.length > 1 && (
        <Chips
          value={[symbol ?? ""]}
          options={symbols.map((each) => [each, each])}
          onChange={(all) => setChosen(all.at(-1) ?? chosen)}
        />
      )}
    </div>
  );
}
