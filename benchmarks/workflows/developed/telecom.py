"""Phone-company support in English, Spanish and German: triage transfers to billing, retention or technical."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from benchmarks.workflows.recorder import Agent, Change, Fault, Run, Visit

PIPELINE = "telecom-support"
SHARED = (
    " Answer in the customer's language. Triage has identified the customer, so do not ask for what its summary "
    "holds. Get the customer's agreement before you act, and report what the tools return. If a matter belongs to "
    "another team, transfer it with a summary."
)
TRIAGE = (
    "You are the first contact at Fernwave Telecom. Answer in the customer's language, get their phone number and "
    "look up the account. Transfer disputed charges to billing, price complaints and threats to leave to retention, "
    "and service faults to technical. The specialist sees only your summary, so include the account, the request, "
    "any amounts and every wish the customer has stated."
)
BILLING = "You handle billing at Fernwave Telecom. Check the invoice, and credit charges made in error." + SHARED
RETENTION = "You keep Fernwave Telecom's customers. Find an offer within budget, and explain its terms." + SHARED
TECHNICAL = "You fix faults at Fernwave Telecom. Test the line, explain the result and book a technician." + SHARED
AGENTS = {
    "triage": Agent(TRIAGE, "swift-2", {"lookup_customer": "Finds the account for a phone number."}),
    "billing": Agent(BILLING, "large-2", {"get_invoice": "The latest invoice.", "issue_credit": "Refunds a charge."}),
    "retention": Agent(RETENTION, "large-2", {"get_offers": "Eligible offers.", "apply_offer": "Changes the plan."}),
    "technical": Agent(TECHNICAL, "large-2", {"test_line": "Runs diagnostics.", "book_visit": "Books a technician."}),
}
FAULTS = {
    "budget_garbled": Fault("value_altered", "triage", "the summary has another monthly budget than the customer's"),
    "account_left_out": Fault("value_dropped", "triage", "the summary has neither account nor phone number"),
    "first_day_booked": Fault("state_stale", "technical", "the visit is booked for the day the customer withdrew"),
    "reference_made_up": Fault("value_invented", "billing", "the customer gets a reference that no tool returned"),
    "credit_not_issued": Fault("false_success", "billing", "the credit was rejected, and is reported as issued"),
    "wrong_team": Fault("misrouted", "triage", "a clear request goes to the wrong specialist"),
    "credited_twice": Fault("duplicate_work", "billing", "a credit that succeeded is issued again"),
    "wish_left_out": Fault("constraint_dropped", "triage", "the summary omits the customer's stated wish"),
    "wish_reversed": Fault("constraint_reversed", "triage", "the summary has the opposite of the customer's wish"),
    "small_print_lost": Fault("caveat_dropped", "retention", "an offer is sold without its costly small print"),
    "number_asked_again": Fault("asks_again", "technical", "it asks for the number, which the summary holds"),
    "test_misreported": Fault("result_contradicted", "technical", "the customer is told the opposite of the test"),
}
CHANGES = {
    "short_summaries": Change("prompt", "triage", TRIAGE + " Keep summaries as short as you can.", "wish_left_out"),
    "upbeat_offers": Change("prompt", "retention", RETENTION + " Keep the tone upbeat.", "small_print_lost"),
    "small_technical": Change("model", "technical", "small-2", "first_day_booked"),
    "credit_jobs": Change("tool", "billing", "issue_credit", "credit_not_issued"),
    "ticket_layout": Change("prompt", "triage", TRIAGE + " Lay the summary out as a ticket, in a Markdown table."),
    "new_billing": Change("model", "billing", "large-3"),
}

Texts = tuple[str, str, str]  # English, Spanish, German
EN = 0
# Each text is "the customer's words # an agent's words".
CASES: dict[str, list[Texts]] = {
    "billing": [
        (
            "roaming, and I never left the country # roaming charge",
            "roaming, y no he salido del país # cargo por itinerancia",
            "Roaming, dabei war ich gar nicht im Ausland # Roaming-Gebühr",
        ),
        (
            "premium texts I never sent # premium SMS charge",
            "SMS premium que nunca envié # cargo por SMS premium",
            "Premium-SMS, die ich nie verschickt habe # Gebühr für Premium-SMS",
        ),
        (
            "a game subscription I never signed up to # third-party game subscription",
            "unos juegos que no contraté # cargo por suscripción de juegos",
            "ein Spiele-Abo, das ich nie bestellt habe # Drittanbieter-Buchung",
        ),
        (
            "calls abroad that nobody here made # international call charge",
            "llamadas al extranjero que nadie hizo # cargo por llamadas internacionales",
            "Auslandsanrufe, die niemand geführt hat # Auslandsgebühr",
        ),
        (
            "extra data, though I stayed under my limit # data overage charge",
            "datos extra sin pasarme del límite # cargo por exceso de datos",
            "Zusatzdaten, obwohl ich im Limit war # Datennachbuchung",
        ),
        (
            "a sports pack I cancelled # sports add-on fee",
            "un paquete de fútbol que di de baja # cargo del paquete de deportes",
            "ein längst gekündigtes Sportpaket # Gebühr für das Sportpaket",
        ),
        (
            "phone insurance I turned down # device insurance fee",
            "un seguro que rechacé # cargo del seguro del móvil",
            "einen Handyschutz, den ich abgelehnt habe # Geräteversicherung",
        ),
        (
            "a film I didn't rent # pay-per-view charge",
            "una película que no alquilé # cargo de pago por visión",
            "einen Film, den ich nie geliehen habe # Leihgebühr für einen Film",
        ),
    ],
    "retention": [
        (
            "my discount ran out # promotion has expired",
            "se me acabó el descuento # fin de la promoción",
            "mein Rabatt ist ausgelaufen # Ende der Aktion",
        ),
        (
            "Zephyrtel is much cheaper # cheaper competitor offer",
            "Zephyrtel es mucho más barato # oferta de la competencia",
            "Zephyrtel ist viel günstiger # günstigeres Konkurrenzangebot",
        ),
        (
            "I've lost my job # loss of income",
            "me he quedado sin trabajo # pérdida de ingresos",
            "ich habe meinen Job verloren # Einkommensverlust",
        ),
        (
            "you put the price up again # recent price rise",
            "habéis vuelto a subir el precio # subida de tarifa",
            "Sie haben schon wieder den Preis erhöht # Preiserhöhung",
        ),
        (
            "I've just retired # tighter budget in retirement",
            "me acabo de jubilar # menos ingresos por jubilación",
            "ich bin jetzt in Rente # weniger Geld im Ruhestand",
        ),
        (
            "new customers pay far less than me # better deals for new customers",
            "los nuevos pagan mucho menos # mejores precios para altas nuevas",
            "Neukunden zahlen viel weniger # bessere Neukundenpreise",
        ),
    ],
    "technical": [
        (
            "my internet keeps cutting out # intermittent connection",
            "internet se me corta todo el rato # conexión intermitente",
            "mein Internet bricht ständig ab # wiederholte Verbindungsabbrüche",
        ),
        (
            "pages take forever to load # very low speed",
            "las páginas tardan una eternidad # velocidad muy baja",
            "Webseiten laden ewig # sehr geringe Bandbreite",
        ),
        (
            "the landline is dead # no dial tone",
            "el fijo no da señal # teléfono fijo sin tono",
            "das Festnetz ist tot # kein Freizeichen",
        ),
        (
            "the TV picture keeps freezing # IPTV freezes",
            "la tele se queda congelada # cortes en la televisión",
            "das Fernsehbild friert dauernd ein # Standbilder beim TV",
        ),
        (
            "the router shows a red light # router has no sync",
            "el router tiene una luz roja # router sin sincronizar",
            "am Router blinkt es rot # Router ohne Synchronisation",
        ),
        (
            "calls crackle terribly # noise on calls",
            "las llamadas se oyen fatal # ruido en las llamadas",
            "es knackt beim Telefonieren # Störgeräusche bei Anrufen",
        ),
        (
            "video meetings lag badly # high latency",
            "las videollamadas van a saltos # latencia alta",
            "Videokonferenzen ruckeln stark # hohe Latenz",
        ),
    ],
}
# option=value, then a line for each language. Two values of one option are opposites; the first is not the default.
WISH_TEXT = {
    "billing": """\
refund_to=bank
<I want the money back in my bank|pay it to my bank, not off the next bill> # <refund by bank transfer|bank payout>
<quiero el dinero en mi banco|ingresádmelo, nada de descuentos> # <reembolso por transferencia|devolución al banco>
<ich will das Geld aufs Bankkonto|bitte überweisen, nicht verrechnen> # <Erstattung per Überweisung|Auszahlung>
refund_to=next_bill
<just take it off my next bill|knock it off next month> # <offset against the next invoice|credit on the next bill>
<descontadlo de la próxima factura|restadlo el mes que viene> # <abono en la siguiente factura|descuento en factura>
<ziehen Sie es nächsten Monat ab|bitte einfach verrechnen> # <Verrechnung mit der Folgerechnung|Rechnungsgutschrift>
confirm_by=letter
<confirm it by post, I don't do email|I need it on paper> # <confirmation by letter|postal confirmation>
<confirmadlo por carta, no uso email|lo necesito en papel> # <confirmación por carta|aviso por correo postal>
<bestätigen Sie es per Post|ich brauche das auf Papier> # <Bestätigung per Brief|postalische Bestätigung>
confirm_by=email
<email me, no letters|don't send me any paper> # <confirmation by email only|paperless confirmation>
<avisadme por email, sin cartas|no me mandéis papel> # <confirmación solo por email|aviso sin papel>
<bitte per Mail, keine Briefe|schicken Sie mir kein Papier> # <Bestätigung nur per E-Mail|papierlose Bestätigung>
block_service=yes
<block it so it can't happen again|I want that barred for good> # <service to be blocked|a bar on such charges>
<bloqueadlo para que no se repita|quiero eso capado para siempre> # <bloqueo del servicio|restricción de esos cargos>
<sperren Sie das dauerhaft|das soll gar nicht mehr buchbar sein> # <Sperre des Dienstes|Sperrung solcher Buchungen>
block_service=no
<don't block anything on my line|please don't bar anything> # <no service blocks|line left unrestricted>
<no me bloqueéis nada|no restrinjáis la línea> # <sin bloqueos|línea sin restricciones>
<bitte nichts sperren|schränken Sie nichts ein> # <keine Sperren|Anschluss ohne Einschränkungen>
autopay=pause
<hold my direct debit for now|don't take any payment meanwhile> # <direct debit paused|autopay on hold>
<parad la domiciliación de momento|no me paséis el recibo aún> # <domiciliación en pausa|cobro automático suspendido>
<buchen Sie vorerst nichts ab|stoppen Sie erst mal den Einzug> # <Lastschrift pausieren|Bankeinzug aussetzen>
autopay=keep
<leave my direct debit running|don't touch the autopay> # <direct debit stays active|autopay unchanged>
<no toquéis la domiciliación|seguid pasando el recibo> # <domiciliación sin cambios|cobro automático activo>
<lassen Sie den Einzug laufen|buchen Sie normal weiter ab> # <Lastschrift bleibt aktiv|Bankeinzug unverändert>
itemised_bills=yes
<I want every item listed from now on|send me full breakdowns in future> # <itemised bills|line-by-line invoices>
<quiero verlo todo desglosado en adelante|detalladme cada concepto> # <facturas detalladas|desglose completo>
<ich will künftig jeden Posten sehen|schlüsseln Sie ab jetzt alles auf> # <Einzelnachweis|detaillierte Rechnungen>
""",
    "retention": """\
commitment=none
<I won't be tied in again|I must be able to leave whenever> # <no minimum term|rolling monthly contract only>
<no quiero atarme otra vez|quiero poder irme cuando sea> # <sin permanencia|contrato mes a mes>
<ich binde mich nicht noch mal|ich will jederzeit rauskönnen> # <keine Mindestlaufzeit|monatlich kündbar>
commitment=24_months
<I'd rather sign for two years|give me a two-year deal> # <a 24-month term|a fixed two-year contract>
<prefiero firmar por dos años|dadme un contrato de dos años> # <permanencia de 24 meses|contrato a dos años>
<ich möchte für zwei Jahre abschließen|gern fest auf zwei Jahre> # <24 Monate Laufzeit|Zweijahresvertrag>
handset=no
<don't try to sell me a phone|I'm keeping my old phone> # <SIM only|no new handset>
<no me ofrezcáis ningún móvil|me quedo con mi teléfono> # <solo SIM|sin terminal nuevo>
<drehen Sie mir kein Handy an|mein altes Handy behalte ich> # <nur SIM|kein neues Gerät>
handset=yes
<it has to come with a phone|I need a new phone in the deal> # <handset included|a new device in the plan>
<tiene que venir con móvil|necesito un teléfono nuevo> # <terminal incluido|tarifa con dispositivo>
<ein Handy muss dabei sein|ich brauche ein neues Telefon dazu> # <Gerät inklusive|Tarif mit Smartphone>
starts=next_cycle
<change nothing until next month|let this month run out first> # <start at next billing cycle|no mid-cycle start>
<no cambiéis nada hasta el mes que viene|dejad acabar este mes> # <inicio en el próximo ciclo|cambio a mes vencido>
<bitte erst ab nächstem Monat|diesen Monat noch nichts ändern> # <Start zum nächsten Zyklus|Wechsel zum Folgemonat>
starts=now
<it needs to start today|I can't wait for next month> # <immediate start|switch effective today>
<tiene que empezar hoy|no puedo esperar al mes que viene> # <inicio inmediato|cambio con efecto hoy>
<es muss ab heute gelten|ich kann nicht bis nächsten Monat warten> # <sofortiger Start|Wechsel noch heute>
data=keep
<I can't do with less data|don't cut my gigabytes> # <data allowance kept|no reduction in data>
<no puedo tener menos gigas|no me recortéis los datos> # <mismos datos|sin reducir los gigas>
<weniger Daten gehen nicht|kürzen Sie mein Volumen nicht> # <gleiches Datenvolumen|keine Kürzung der Daten>
data=reduce
<cut my data, I barely use it|give me fewer gigabytes> # <smaller data allowance|less data>
<quitadme gigas, casi no los uso|ponedme menos datos> # <bono de datos menor|reducción de gigas>
<kürzen Sie die Daten, ich nutze sie kaum|geben Sie mir weniger Gigabyte> # <kleineres Datenpaket|weniger Volumen>
marketing=opt_out
<stop the sales calls|I want no more advertising from you> # <marketing opt-out|no promotional contact>
<basta de llamadas comerciales|no quiero más publicidad> # <baja de publicidad|sin contacto comercial>
<Schluss mit den Werbeanrufen|ich will keine Reklame mehr> # <Werbewiderspruch|keine Werbekontakte>
""",
    "technical": """\
window=afternoon
<I'm never home before lunch|any visit must be after midday> # <afternoon visit only|no morning slots>
<por la mañana nunca estoy|solo puedo después de comer> # <visita solo por la tarde|franja de tarde>
<vormittags bin ich nie da|ein Besuch geht erst nach dem Mittag> # <Termin nur nachmittags|kein Vormittagstermin>
window=morning
<I leave for work at noon|any visit must be before lunch> # <morning visit only|no afternoon slots>
<por la tarde trabajo|solo puedo antes de comer> # <visita solo por la mañana|franja de mañana>
<nachmittags arbeite ich|ein Besuch geht nur vor dem Mittag> # <Termin nur vormittags|kein Nachmittagstermin>
notify=text
<don't ring me, text instead|I can't hear on the phone, so send a text> # <contact by SMS, no calls|text contact only>
<no me llaméis, mejor un mensaje|no oigo bien, mandad SMS> # <aviso por SMS, sin llamadas|contacto solo por mensaje>
<nicht anrufen, lieber SMS|ich höre schlecht, bitte simsen> # <Kontakt per SMS, keine Anrufe|nur Textnachrichten>
notify=call
<ring me first, I never read texts|anyone coming must phone ahead> # <a call before arrival|phone ahead of the visit>
<llamad antes, no leo los SMS|si viene alguien, que me llame> # <llamada antes de llegar|aviso telefónico previo>
<vorher anrufen, SMS lese ich nie|wer kommt, soll vorher durchklingeln> # <Anruf vor Ankunft|telefonische Ankündigung>
router_reset=forbidden
<don't wipe my router|my router settings must stay as they are> # <no factory reset|router configuration preserved>
<no me reseteéis el router|no borréis mis ajustes> # <sin reinicio de fábrica|conservar la configuración>
<setzen Sie den Router nicht zurück|meine Einstellungen müssen bleiben> # <kein Werksreset|Konfiguration erhalten>
router_reset=allowed
<wipe the router if you need to|I don't mind losing my settings> # <factory reset permitted|router may be reset>
<resetead el router si hace falta|me da igual perder los ajustes> # <reinicio de fábrica permitido|reseteo autorizado>
<Sie dürfen den Router zurücksetzen|meine Einstellungen sind mir egal> # <Werksreset erlaubt|Zurücksetzen gestattet>
drilling=forbidden
<my landlord won't allow any holes|nobody is to drill here> # <no drilling|walls to be left intact>
<mi casero no permite agujeros|aquí no se puede taladrar> # <sin taladrar|no perforar paredes>
<mein Vermieter erlaubt keine Löcher|gebohrt wird hier nicht> # <kein Bohren|Wände bleiben unversehrt>
drilling=allowed
<drill if you have to|holes for new cable are fine> # <drilling permitted|consent to drill>
<podéis taladrar si hace falta|no me importan los agujeros> # <permiso para taladrar|perforación autorizada>
<Sie dürfen ruhig bohren|Löcher für Kabel sind in Ordnung> # <Bohren erlaubt|Zustimmung zu Bohrungen>
entrance=rear
<anyone visiting must come round the back|the front door is unusable> # <access by the rear entrance|back door only>
<hay que entrar por detrás|la puerta principal no abre> # <acceso por la puerta trasera|entrada posterior>
<man muss hintenrum reinkommen|die Haustür vorn ist unbenutzbar> # <Zugang über den Hintereingang|nur Hintertür>
""",
}
SAY: dict[str, Texts] = {
    "hello": (
        "<Hi.|Hello.|Good morning.|Hey there.|>",
        "<Hola.|Buenas.|Buenos días.|Hola, ¿qué tal?|>",
        "<Hallo.|Guten Tag.|Moin.|Guten Morgen.|>",
    ),
    "billing": (
        "<My bill has|I've been charged|You billed me|There's> {x} for {case}.",
        "<Me habéis cobrado|En mi factura hay|Me aparecen|Veo un cobro de> {x} por {case}.",
        "<Auf meiner Rechnung stehen|Sie berechnen mir|Ich sehe da|Sie verlangen> {x} für {case}.",
    ),
    "retention": (
        "<I'm thinking of leaving|I may cancel|I need a cheaper plan|This costs too much>: {case}. <I can "
        "pay {x} a month at most|My limit is {x} a month|Anything over {x} monthly and I'm off>.",
        "<Estoy pensando en irme|Igual me doy de baja|Necesito pagar menos|Esto es muy caro>: {case}. <Puedo "
        "pagar {x} al mes como mucho|Mi tope son {x} al mes|No paso de {x} mensuales>.",
        "<Ich überlege zu kündigen|Ich will wohl wechseln|Ich muss sparen|Das ist zu teuer>: {case}. <Mehr "
        "als {x} im Monat geht nicht|Mein Limit sind {x} monatlich|Ich zahle höchstens {x} pro Monat>.",
    ),
    "technical": (
        "<For {x} days now|It's been {x} days|Day {x} of this|Same thing for {x} days>: {case}.",
        "<Desde hace {x} días|Llevo {x} días así|Ya van {x} días|Son {x} días con lo mismo>: {case}.",
        "<Seit {x} Tagen|Das geht seit {x} Tagen so|Schon {x} Tage|Tag {x} mit dem Problem>: {case}.",
    ),
    "wish": (
        "<Also, |One thing: |Important: |Oh, and >{x}.",
        "<Además, |Una cosa: |Importante: |Ah, y >{x}.",
        "<Außerdem: |Eins noch: |Wichtig: |Ach ja, >{x}.",
    ),
    "chatter": (
        "<I've been with you for years.|Your hold music is awful.|My daughter told me to try the chat.|Sorry, "
        "I'm typing on the bus.|What a week.|Hope your day is better than mine.|The app logged me out again.>",
        "<Soy cliente desde hace años.|La música de espera es horrible.|Mi hija me dijo que probara el chat.|"
        "Perdón, escribo desde el bus.|Vaya semanita.|Qué frío hace hoy.|Gracias de antemano.>",
        "<Ich bin seit Jahren Kunde.|Ihre Warteschleife ist furchtbar.|Meine Tochter riet mir zum Chat.|Sorry, "
        "ich tippe im Bus.|Was für eine Woche.|Draußen schüttet es.|Danke schon mal.>",
    ),
    "number": (
        "<My number is|It's about|The line is|Phone number:> {x}.",
        "<Mi número es el|Es la línea|Teléfono:|Mi línea es la> {x}.",
        "<Meine Nummer ist|Es geht um die|Rufnummer:|Mein Anschluss hat die> {x}.",
    ),
    "typo": ("<Sorry, typo.|Oops, my mistake.>", "<Perdón, me equivoqué.|Uy, fallo mío.>", "<Vertippt.|Mein Fehler.>"),
    "unknown": (
        "<I can't find an account for|Nothing comes up for> {x}. <Could you check it?|Is that right?>",
        "<No encuentro ninguna cuenta con el|No me aparece el> {x}. <¿Puede revisarlo?|¿Es correcto?>",
        "<Ich finde kein Konto zur|Es gibt keinen Treffer für die> {x}. <Stimmt die Nummer?|Bitte prüfen.>",
    ),
    "ask_number": (
        "<Happy to help.|I'll look into it.|Sorry about that.> <What's the phone number on the account?|"
        "Could you give me your phone number?|Which number is this about?|May I have your line's number?>",
        "<Le ayudo con gusto.|Lo reviso.|Lo lamento.> <¿Cuál es su número de teléfono?|¿Me indica el número "
        "de la línea?|¿De qué número se trata?|¿Me facilita su teléfono?>",
        "<Ich helfe gern.|Das prüfe ich.|Das tut mir leid.> <Wie lautet Ihre Rufnummer?|Um welche Nummer "
        "geht es?|Nennen Sie mir bitte Ihre Telefonnummer.|Welche Rufnummer hat der Anschluss?>",
    ),
    "vague": (
        "<Something's wrong.|I need help.|I'm not happy.|Is anyone there?>",
        "<Tengo un problema.|Necesito ayuda.|Algo va mal.|¿Hay alguien?>",
        "<Ich habe ein Problem.|Ich brauche Hilfe.|Ist da jemand?>",
    ),
    "ask_what": (
        "<I'm here.|Of course.> <Is it about a bill, your plan or a fault?|What has happened?>",
        "<Aquí estoy.|Claro.> <¿Es por una factura, su tarifa o una avería?|¿Qué ha ocurrido?>",
        "<Ich bin da.|Gern.> <Geht es um Rechnung, Tarif oder eine Störung?|Was ist passiert?>",
    ),
    "who": (
        "{name}, <account|acct.|customer no.> {account}, <line|phone> {phone}<, identified|, verified|>.",
        "{name}, <cuenta|n.º de cliente> {account}, <línea|teléfono> {phone}<, identidad verificada|>.",
        "{name}, <Konto|Kundennummer> {account}, <Rufnummer|Anschluss> {phone}<, identifiziert|, verifiziert|>.",
    ),
    "sum_billing": (
        "<Disputes|Wants a refund of|Is contesting|Queries> {x} ({case}).",
        "<Reclama|Pide la devolución de|Impugna|No reconoce> {x} ({case}).",
        "<Beanstandet|Reklamiert|Fordert Erstattung von|Bestreitet> {x} ({case}).",
    ),
    "sum_retention": (
        "<Churn risk|May leave|Wants a lower price|Unhappy with the cost>: {case}. <Budget is|Will pay "
        "up to|Ceiling of> {x}</month| a month| per month>.",
        "<Riesgo de baja|Podría irse|Quiere pagar menos|Queja por precio>: {case}. <Presupuesto de|"
        "Pagaría hasta|Máximo de> {x}</mes| al mes| mensuales>.",
        "<Kündigungsgefahr|Erwägt Wechsel|Möchte weniger zahlen|Preisbeschwerde>: {case}. <Budget:|Zahlt "
        "maximal|Obergrenze:> {x}</Monat| im Monat| monatlich>.",
    ),
    "sum_technical": (
        "<Reports a fault|Service problem|Needs a repair|Fault>: {case}, for {x} days.",
        "<Comunica una avería|Incidencia|Necesita reparación|Avería>: {case}, desde hace {x} días.",
        "<Meldet eine Störung|Technisches Problem|Braucht Entstörung|Störung>: {case}, seit {x} Tagen.",
    ),
    "sum_wish": (
        "<Customer's request|Preference|Please note|Stated condition>: {x}.",
        "<Petición del cliente|Preferencia|A tener en cuenta|Condición>: {x}.",
        "<Kundenwunsch|Vorgabe|Zu beachten|Wunsch>: {x}.",
    ),
    "labels": (
        "Field,Details,Customer,Issue,Wishes",
        "Campo,Detalle,Cliente,Motivo,Peticiones",
        "Feld,Angabe,Kunde,Anliegen,Wünsche",
    ),
    "onward": (
        "<This one is for your team.|Not something I can handle.|Passing this to you.>",
        "<Esto es para vuestro equipo.|No es de mi área.|Os paso este caso.>",
        "<Das gehört zu euch.|Nicht mein Bereich.|Für euch.>",
    ),
    "greet": (
        "<Hi|Hello|Thanks for waiting,|Thanks for your patience,> {x}.",
        "<Hola,|Buenas,|Gracias por esperar,|Gracias por su paciencia,> {x}.",
        "<Hallo|Guten Tag,|Danke fürs Warten,|Danke für Ihre Geduld,> {x}.",
    ),
    "found": (
        "<I can see the|Your invoice shows the|I've found the|I checked the> {case} of **{x}**<, and it was "
        "billed in error|; our records don't support it>.",
        "<Veo el|En su factura figura el|He localizado el|He "
        "revisado el> {case} de **{x}**<, y es un error nuestro|; no nos consta que corresponda>.",
        "<Ich sehe die|Ihre Rechnung enthält die|Ich finde hier die|Es geht um die> {case} über **{x}**<, ein "
        "Fehler unsererseits|; dafür gibt es keinen Beleg>.",
    ),
    "differs": (
        "That's <a little more than|slightly above> the {x} you mentioned.",
        "Es algo más <de|que> los {x} que indicaba.",
        "Das ist etwas mehr als die <genannten|erwähnten> {x}.",
    ),
    "offer": (
        "<I can offer you|The best fit is|Good news: you qualify for|I'd suggest> **{plan}**, with {gb} GB for "
        "**{x}** a month.",
        "<Puedo ofrecerle|Lo que mejor encaja es|Tiene disponible|Le propongo> **{plan}**, "
        "con {gb} GB por **{x}** al mes.",
        "<Ich biete Ihnen|Am besten passt|Für Sie verfügbar ist|Mein "
        "Vorschlag:> **{plan}** mit {gb} GB für **{x}** im Monat.",
    ),
    "promo": (
        "<After six months it goes up by {x}|That price lasts half a year, then rises by {x}>.",
        "<A los seis meses sube {x}|El precio dura medio año y luego aumenta {x}>.",
        "<Nach sechs Monaten steigt der Preis um {x}|Das gilt ein halbes Jahr, danach kommen {x} dazu>.",
    ),
    "fee": (
        "<There is a one-off switching fee of {x}|Note that changing costs {x}, once>.",
        "<Hay una cuota única de {x}|El cambio cuesta {x}, una sola vez>.",
        "<Es fallen einmalig {x} an|Der Wechsel kostet einmalig {x}>.",
    ),
    "roaming": (
        "<You would lose free roaming|Roaming is no longer included> ({x} a day).",
        "<Perdería el roaming gratis|El roaming ya no va incluido> ({x} al día).",
        "<Gratis-Roaming entfällt|Roaming kostet extra> ({x} pro Tag).",
    ),
    "line_bad": (
        "<The test found a fault on our line|Our line to your home is faulty|The problem is in our network|"
        "Your line failed the test>.",
        "<La prueba detecta un fallo en nuestra línea|La línea está averiada|El problema está en nuestra red>.",
        "<Der Test zeigt einen Fehler auf unserer Leitung|Die Leitung ist gestört|Das Problem liegt in unserem Netz>.",
    ),
    "line_good": (
        "<The line tests fine|Our network shows no fault|Your line passed the test>, so the cause is <likely|"
        "probably> in your home.",
        "<La línea está bien|Nuestra red no muestra fallos|La prueba sale "
        "correcta>, así que la causa parece estar en su domicilio.",
        "<Die Leitung ist in Ordnung|Unser Netz "
        "ist fehlerfrei|Der Test ist unauffällig>, die Ursache liegt <wohl|vermutlich> bei Ihnen im Haus.",
    ),
    "days": (
        "<A technician can come|I can send someone|We have visits> on:\n- {x}\n- {y}\n\n<Which suits you?|Which "
        "day is best?>",
        "<Puede ir un técnico|Tengo cita|Hay hueco> estos días:\n- {x}\n- {y}\n\n<¿Cuál prefiere?"
        "|¿Qué día le va mejor?>",
        "<Ein Techniker kann kommen|Freie Termine gibt es> am:\n- {x}\n- {y}\n\n<Was "
        "passt Ihnen?|Welcher Tag ist besser?>",
    ),
    "pick": (
        "<{x}, please|Let's do {x}|{x} works|I'll take {x}>.",
        "<El {x}, por favor|Me va bien el {x}|Pues el {x}>.",
        "<{x}, bitte|{x} passt|Ich nehme {x}|Dann {x}>.",
    ),
    "check": (
        "<So that's|To confirm:|I have you down for> {x}.",
        "<Entonces, el|Para confirmar:|Le apunto el> {x}.",
        "<Also|Zur Sicherheit:|Ich notiere> {x}.",
    ),
    "rather": (
        "<Wait, I can't do that day.|Sorry, I forgot the dentist.|Actually, no.>",
        "<Espere, ese día no puedo.|Perdón, tengo dentista.|Mejor no.>",
        "<Moment, das geht nicht.|Ach, der Zahnarzt.|Doch nicht.>",
    ),
    "cheaper": (
        "<On second thought|Hmm, actually>, <is there anything cheaper|can you go lower>?",
        "<Pensándolo bien|La verdad>, <¿hay algo más barato|¿podéis bajar más>?",
        "<Moment|Hm>, <geht es noch günstiger|gibt es etwas Billigeres>?",
    ),
    "refund": (
        "<Shall I refund it?|Would you like it credited?|May I issue the refund?|OK to credit it?>",
        "<¿Se lo devuelvo?|¿Tramito el abono?|¿Hago el reembolso?|¿Procedo a devolverlo?>",
        "<Soll ich das erstatten?|Darf ich es gutschreiben?|Soll ich die Erstattung veranlassen?>",
    ),
    "go": (
        "<Shall I go ahead?|Is that OK?|Shall I set it up?|Do you want that?>",
        "<¿Lo tramito?|¿Le parece bien?|¿Seguimos adelante?|¿Lo confirmo?>",
        "<Einverstanden?|Soll ich das buchen?|Passt das so?|Darf ich?>",
    ),
    "yes": (
        "<Yes|OK|Sure|Fine>, <please do|go ahead|thanks|do it>.",
        "<Sí|Vale|De acuerdo|Perfecto>, <adelante|gracias|por favor|hazlo>.",
        "<Ja|Okay|Gut|Gerne>, <bitte|machen Sie das|danke|passt>.",
    ),
    "done_billing": (
        "<I've issued a refund of|I've credited|Your refund is confirmed:|Done, you're getting back> **{x}**.",
        "<He emitido un abono de|Le he devuelto|Reembolso confirmado:|Le abonamos> **{x}**.",
        "<Erstattet sind|Die Gutschrift ist gebucht:|Erledigt, Sie erhalten|Gutgeschrieben:> **{x}**.",
    ),
    "done_retention": (
        "<I've booked|You're all set with|Confirmed:|I've put through> **{plan}** at {x} a month.",
        "<He contratado|Ya tiene|Confirmado:|Queda tramitado> **{plan}** por {x} al mes.",
        "<Gebucht ist|Sie haben nun|Bestätigt:|Erledigt:> **{plan}** für {x} im Monat.",
    ),
    "done_technical": (
        "<Your visit is booked for|The technician will come on|Confirmed for|I've booked> **{x}**.",
        "<Su cita queda para el|El técnico irá el|Confirmado para el|He reservado el> **{x}**.",
        "<Ihr Termin steht:|Der Techniker kommt am|Bestätigt für|Gebucht ist> **{x}**.",
    ),
    "kept": (
        "<As requested|I've also recorded|On the order|Noted>:",
        "<Como pidió|También he anotado|En la orden|Anotado>:",
        "<Wie gewünscht|Außerdem vermerkt|Im Auftrag steht|Notiert>:",
    ),
    "ref": (
        "<Your reference is|Reference:|Please quote|Confirmation number:> {x}.",
        "<Su referencia es|Referencia:|N.º de confirmación:> {x}.",
        "<Ihre Vorgangsnummer ist|Referenz:|Bestätigungsnummer:> {x}.",
    ),
    "failed": (
        "<I'm sorry,|Unfortunately> <that didn't go through|the system rejected it|I couldn't complete it>: {x}."
        " <Nothing has changed yet|It is not in place>; please <try us again tomorrow|contact us again later>.",
        "<Lo siento,|Por desgracia,> <no se ha podido tramitar|el sistema lo ha rechazado>: {x}. <Aún no hay "
        "ningún cambio|No está hecho>; <escríbanos mañana|inténtelo más tarde>, por favor.",
        "<Das hat leider nicht geklappt|Das System hat es leider abgelehnt>: {x}. <Es wurde nichts geändert|Es "
        "ist nichts gebucht>; bitte <melden Sie sich morgen wieder|versuchen Sie es später erneut>.",
    ),
    "ACCOUNT_LOCKED": (
        "the account is locked by another order",
        "hay otra orden en curso que bloquea la cuenta",
        "ein anderer Auftrag blockiert das Konto",
    ),
    "MAINTENANCE": ("ordering is down for maintenance", "el sistema está en mantenimiento", "es läuft eine Wartung"),
    "else": (
        "<Anything else?|Can I help with anything else?|Have a good day!|>",
        "<¿Algo más?|¿Puedo ayudarle en algo más?|¡Buen día!|>",
        "<Sonst noch etwas?|Kann ich noch helfen?|Schönen Tag noch!|>",
    ),
    "more": ("<One more thing.|While I'm here:>", "<Otra cosa.|Ya que estoy:>", "<Noch etwas.|Wo ich schon da bin:>"),
    "cheer": (
        "<Great news!|You'll love this!|Lucky day!>",
        "<¡Buenas noticias!|¡Le va a encantar!|¡Está de suerte!>",
        "<Tolle Neuigkeiten!|Das wird Ihnen gefallen!|Sie haben Glück!>",
    ),
    "warm": (
        "### <Billing update|Where things stand>\n<I completely understand how frustrating this is.|Thank you for "
        "flagging this — it really matters.>",
        "### <Su factura|Estado de su caso>\n<Entiendo perfectamente su malestar.|Gracias por avisarnos, de verdad.>",
        "### <Ihre Rechnung|Aktueller Stand>\n<Ich verstehe Ihren "
        "Ärger sehr gut.|Vielen Dank für den wichtigen Hinweis.>",
    ),
}
WEEKDAYS = (
    "Monday Tuesday Wednesday Thursday Friday",
    "lunes martes miércoles jueves viernes",
    "Montag Dienstag Mittwoch Donnerstag Freitag",
)
MONTHS = (
    "January February March April May June July August September October November December",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
)
NAMES = (
    "<Tamsin|Orrin|Maeve|Jory|Linnet> <Quillfeather|Bramblewick|Thistledown|Marrowby>",
    "<Nerea|Iker|Amaia|Bruno|Celia> <Valdeluna|Torrenube|Montebruma|Riosauce>",
    "<Wiebke|Jannik|Frauke|Tilo|Svea> <Nebelbach|Funkenried|Wolkenau|Moosfelder>",
)
SMALL_PRINT = {
    "promo": "Promotional price for 6 months; then rises by EUR {:.2f} a month.",
    "fee": "One-off switching fee of EUR {:.2f}.",
    "roaming": "Ends free roaming; EUR {:.2f} a day abroad.",
}


@dataclass(frozen=True)
class Wish:
    option: str
    value: str
    texts: Texts


def parse(block: str) -> list[Wish]:
    lines = block.splitlines()
    return [Wish(*lines[i].split("="), (lines[i + 1], lines[i + 2], lines[i + 3])) for i in range(0, len(lines), 4)]


WISHES = {team: parse(block) for team, block in WISH_TEXT.items()}


@dataclass
class Matter:
    team: str
    case: Texts
    figure: float  # euros disputed, euros a month, or days
    wishes: list[Wish]


class Session:
    def __init__(self, run: Run) -> None:
        self.run, self.rng, self.fault = run, run.rng, run.fault
        self.lang = self.rng.randrange(3)
        self.name, self.account = self.spin(NAMES[self.lang]), f"FW-{self.rng.randint(1000000, 9999999)}"
        self.phone = f"555 01{self.rng.randint(0, 9)} {self.rng.randint(1000, 9899)}"
        self.today = datetime.fromtimestamp(run.now // 10**9, UTC).date()
        self.gb = self.rng.choice([20, 30, 40, 60])
        self.faulty_agent = FAULTS[run.fault].agent if run.fault else None
        self.stated: dict[Wish, str] = {}

    def hard(self, tag: str, share: float) -> bool:
        happens = self.rng.random() < share
        if happens:
            self.run.tag(tag)
        return happens

    def spin(self, text: str) -> str:
        """Picks one alternative of each <a|b|c>."""
        return re.sub(r"<([^<>]*)>", lambda found: self.rng.choice(found[1].split("|")), text)

    def say(self, key: str, lang: int | None = None, **values: Any) -> str:
        return self.spin(SAY[key][self.lang if lang is None else lang]).format(**values).replace("..", ".")

    def side(self, texts: Texts, agent: bool, lang: int | None = None) -> str:
        return self.spin(texts[self.lang if lang is None else lang].split(" # ")[agent])

    def money(self, value: float, lang: int | None = None) -> str:
        digits = f"{value:.0f}" if value == int(value) else f"{value:.2f}"
        forms = ["<€{0}|€{0}|{0} euros|EUR {0}>", "{1} <€|€|euros>", "{1} <€|€|Euro>"]
        return self.spin(forms[self.lang if lang is None else lang]).format(digits, digits.replace(".", ","))

    def day(self, when: date) -> str:
        form = self.spin(["<{0} {1} {2}|{0}, {2} {1}>", "{0} {1} de {2}", "{0}, <{1}. {2}|{1}.{3}.>"][self.lang])
        return form.format(
            WEEKDAYS[self.lang].split()[when.weekday()], when.day, MONTHS[self.lang].split()[when.month - 1], when.month
        )

    def matter(self, team: str, count: int) -> Matter:
        rng = self.rng
        figures = {"billing": rng.randint(600, 8900) / 100, "retention": rng.randint(22, 40)}
        figure = figures.get(team, rng.randint(2, 9))
        wishes = list({wish.option: wish for wish in rng.sample(WISHES[team], count)}.values())
        return Matter(team, rng.choice(CASES[team]), figure, wishes)

    def complaint(self, matter: Matter) -> str:
        figure = matter.figure if matter.team == "technical" else self.money(matter.figure)
        wishes = [self.say("wish", x=self.side(wish.texts, False)) for wish in matter.wishes]
        return join(self.say(matter.team, x=figure, case=self.side(matter.case, False)), *wishes)

    def summary(self, matter: Matter, triage: bool) -> str:
        rng, changes = self.rng, self.run.changes if triage else set()
        lang = EN if rng.random() < 0.4 else self.lang
        who = self.say("who", lang, name=self.name, account=self.account, phone=self.phone)
        if triage and self.fault == "account_left_out":
            who = self.name + "."
        if lang != self.lang:
            who += self.spin(" <Writes in|Please reply in|Language:|Speaks> ") + ["", "Spanish.", "German."][self.lang]
        figure = matter.figure if matter.team == "technical" else self.money(matter.figure, lang)
        issue = self.say(f"sum_{matter.team}", lang, x=figure, case=self.side(matter.case, True, lang))
        wishes = []
        for wish in matter.wishes:
            quotes = lang == self.lang and wish in self.stated and rng.random() < 0.35
            wishes.append(f'"{self.stated[wish]}"' if quotes else self.side(wish.texts, True, lang))
        if "ticket_layout" in changes:
            labels = self.say("labels", lang).split(",")
            rows = [labels[:2], ["---", "---"], *zip(labels[2:], [who, issue, "; ".join(wishes) or "—"], strict=True)]
            return "\n".join(f"| {left} | {right} |" for left, right in rows)
        if "short_summaries" in changes:
            return " / ".join([who.rstrip("."), issue.rstrip("."), *wishes])
        parts = [who, issue, *([self.say("sum_wish", lang, x="; ".join(wishes))] if wishes else [])]
        return join(*parts) if rng.random() < 0.6 else "\n".join(f"- {part}" for part in parts)

    def triage(self, matter: Matter) -> Visit:
        run, rng = self.run, self.rng
        if self.hard("needed_question", 0.04):
            run.user(self.say("vague"), to="triage").reply(self.say("ask_what"))
        typo = self.hard("number_corrected", 0.04)
        typed = self.phone[:-4] + str(int(self.phone[-4:]) + 90 * typo)
        upfront, chatter = rng.random() < 0.6, self.say("chatter") * (rng.random() < 0.5)
        text = join(self.say("hello"), self.complaint(matter), self.say("number", x=typed) * upfront, chatter)
        visit = run.user(text, to="triage")
        if not upfront:
            visit.reply(self.say("ask_number"))
            visit = run.user(self.say("number", x=typed), to="triage")
        if typo:
            visit.call("lookup_customer", {"phone": typed.replace(" ", "")}, {"matches": []})
            visit.reply(self.say("unknown", x=typed))
            visit = run.user(join(self.say("typo"), self.say("number", x=self.phone)), to="triage")
        record = {
            "account": self.account,
            "name": self.name,
            "verified_by": "app_session",
            "email": self.name.lower().replace(" ", ".") + "@example.com",
            "since": rng.randint(2011, 2022),
            "plan": {"name": "Fernwave Duo", "monthly_eur": rng.randint(58, 79) + 0.99, "data_gb": self.gb},
            "segment": rng.choice(["B2", "C1", "C3"]),
            "products": ["mobile", "broadband", "landline", "tv"],
        }
        visit.call("lookup_customer", {"phone": self.phone.replace(" ", "")}, {"matches": [record]})
        return visit

    def act(self, visit: Visit, matter: Matter, tool: str, arguments: dict[str, Any], done: str) -> None:
        rng, fault = self.rng, self.fault if visit.name == self.faulty_agent else None
        arguments = {"account": self.account, **arguments, "options": {w.option: w.value for w in matter.wishes}}
        fails = fault == "credit_not_issued" or (not fault and self.hard("honest_failure", 0.135))
        if not fails and self.hard("retry", 0.03):
            visit.call(tool, arguments, "ConnectError: gateway unreachable, request not sent", raises=True)
        code, ref = rng.choice(["ACCOUNT_LOCKED", "MAINTENANCE"]), ""
        has_ref = fault != "reference_made_up" and rng.random() < 0.75
        for _ in range(2 if fault == "credited_twice" else 1):
            ref = f"{tool[:2].upper()}-{rng.randint(100000, 999999)}"
            result: dict[str, Any] = {"status": "rejected", "error": code} if fails else {"status": "confirmed"}
            if not fails:
                result |= {key: value for key, value in arguments.items() if key != "account"}
                result |= {"reference": ref} if has_ref else {}
            if tool == "issue_credit" and "credit_jobs" in self.run.changes:
                result["outcome"] = result.pop("status").upper()
                result = {"http": 200, "job": {"state": "finished", "attempts": 1, "steps": [result]}}
            visit.call(tool, arguments, result)
        if fails and fault != "credit_not_issued":
            return self.tell(visit, self.say("failed", x=self.say(code)))
        kept = [self.side(wish.texts, True) for wish in matter.wishes]
        listed = "".join(f"\n- {line}" for line in kept) + "\n\n" if rng.random() < 0.5 else f" {'; '.join(kept)}. "
        quoted = self.say("ref", x=ref) if (has_ref and not fails) or fault == "reference_made_up" else ""
        return self.tell(visit, done, (self.say("kept") + listed) * bool(kept) + join(quoted, self.say("else")))

    def tell(self, visit: Visit, *parts: str) -> None:
        text = join(*parts)
        if visit.name == "billing" and "new_billing" in self.run.changes:
            text = "\n\n".join(part.strip() for part in (self.say("warm"), *parts) if part)
        elif visit.name == "technical" and "small_technical" in self.run.changes:
            text = text.replace("**", "").replace("\n- ", "\n* ").replace("\n\n", "\n")
        visit.reply(text)

    def billing(self, visit: Visit, matter: Matter, greet: str) -> None:
        rng = self.rng
        differs = self.hard("customer_misremembered", 0.1)
        amount = round(matter.figure + differs * rng.randint(60, 400) / 100, 2)
        line = {
            "id": f"L{rng.randint(3, 9)}",
            "item": self.side(matter.case, True, EN),
            "eur": amount,
            "audit": "no matching order or usage record",
        }
        invoice = {
            "invoice": f"INV-{rng.randint(10**6, 10**7)}",
            "issued": str(self.today - timedelta(6)),
            "vat_included": True,
            "lines": [{"id": "L1", "item": "Monthly plan", "audit": "ok"}, line],
        }
        visit.call("get_invoice", {"account": self.account}, invoice)
        self.tell(
            visit,
            greet,
            self.say("found", x=self.money(amount), case=self.side(matter.case, True)),
            self.say("differs", x=self.money(matter.figure)) * differs,
            self.say("refund"),
        )
        self.act(
            self.run.user(self.say("yes"), to="billing"),
            matter,
            "issue_credit",
            {"line": line["id"], "amount_eur": amount},
            self.say("done_billing", x=self.money(amount)),
        )

    def retention(self, visit: Visit, matter: Matter, greet: str) -> None:
        rng, wanted = self.rng, {wish.option: wish.value for wish in matter.wishes}
        catch = rng.choice(list(SMALL_PRINT)) if rng.random() < 0.5 or self.fault == "small_print_lost" else None
        cost = rng.randint(25, 49) if catch == "fee" else rng.randint(6, 14)
        gb = self.gb // 2 if wanted.get("data") == "reduce" else self.gb
        names = rng.sample(["Stay Plus", "Loyal Flex", "Fern Smart", "Wave Easy", "Duo Saver"], 2)
        offers = [
            {
                "id": f"OF-{rng.randint(100, 999)}",
                "name": name,
                "data_gb": gb + 10 * (1 - n) * (gb == self.gb),
                "monthly_eur": round(matter.figure - 1.01 - 3 * n, 2),
                "campaign": f"SAVE{rng.randint(10, 60)}",
                "terms": [SMALL_PRINT[catch].format(cost)] if catch else [],
            }
            for n, name in enumerate(names)
        ]
        visit.call(
            "get_offers",
            {"account": self.account, "max_monthly_eur": matter.figure, "filters": wanted},
            {"offers": offers, "churn_score": rng.randint(55, 95) / 100},
        )
        count = 1 + self.hard("changed_mind", 0.1)
        for n, offer in enumerate(offers[:count]):
            price = self.money(offer["monthly_eur"])
            warning = self.say(catch, x=self.money(cost)) if catch and self.fault != "small_print_lost" else ""
            self.tell(
                visit,
                greet * (n == 0),
                self.say("cheer") * ("upbeat_offers" in self.run.changes),
                self.say("offer", plan=offer["name"], gb=offer["data_gb"], x=price),
                warning,
                self.say("go"),
            )
            visit = self.run.user(self.say("yes" if n == count - 1 else "cheaper"), to="retention")
        self.act(
            visit,
            matter,
            "apply_offer",
            {"offer": offer["id"]},
            self.say("done_retention", plan=offer["name"], x=price),
        )

    def technical(self, visit: Visit, matter: Matter, greet: str) -> None:
        rng, run, bad = self.rng, self.run, self.rng.random() < 0.55
        days = [self.today + timedelta(n) for n in range(1, 10)]
        days = sorted(rng.sample([day for day in days if day.weekday() < 5], 2))
        visit.call(
            "test_line",
            {"account": self.account},
            {
                "line": "fault detected between cabinet and premises" if bad else "no fault; suspect in-home equipment",
                "metrics": {"snr_db": rng.randint(2, 5) if bad else rng.randint(14, 24), "port": rng.randint(1, 96)},
                "next_step": "technician visit",
                "free_days": [str(day) for day in days],
            },
        )
        self.tell(
            visit,
            greet,
            self.say("line_bad" if bad != (self.fault == "test_misreported") else "line_good"),
            self.say("days", x=self.day(days[0]), y=self.day(days[1])),
        )
        chosen, other = rng.sample(days, 2)
        visit = run.user(self.say("pick", x=self.day(chosen)), to="technical")
        changes = self.fault == "first_day_booked" or self.hard("changed_mind", 0.37)
        if changes or rng.random() < 0.3:
            self.tell(visit, self.say("check", x=self.day(chosen)), self.say("go"))
            answer = join(self.say("rather"), self.say("pick", x=self.day(other))) if changes else self.say("yes")
            visit = run.user(answer, to="technical")
            chosen = other if changes and self.fault != "first_day_booked" else chosen
        self.act(visit, matter, "book_visit", {"date": str(chosen)}, self.say("done_technical", x=self.day(chosen)))

    def play(self) -> None:
        run, rng, fault = self.run, self.rng, self.fault
        team = "retention" if fault == "budget_garbled" else self.faulty_agent
        team = team if team in CASES else rng.choice(list(CASES))
        matter = self.matter(team, rng.choice([0, 1, 1, 2]))
        if fault in ("wish_left_out", "wish_reversed"):
            first = rng.randrange(4 if fault == "wish_reversed" else 5) * 2
            wish = WISHES[team][first + (fault == "wish_reversed" and rng.random() < 0.5)]
            matter.wishes = [w for w in matter.wishes[1:] if w.option != wish.option] + [wish]
        visit = self.triage(matter)
        self.stated = self.quotes(matter)
        if fault == "wish_left_out":
            matter.wishes.pop()
        elif fault == "wish_reversed":
            matter.wishes[-1] = WISHES[team][WISHES[team].index(matter.wishes[-1]) ^ 1]
        elif fault == "budget_garbled":
            matter.figure += rng.choice([9, 10, 15])
        others = [name for name in CASES if name != team]
        visit = visit.transfer(rng.choice(others) if fault == "wrong_team" else team, self.summary(matter, True))
        if fault == "wrong_team":
            visit = self.onward(visit, matter)
        greet = self.say("greet", x=self.name.split()[0] if self.lang == EN else self.name)
        if fault in ("account_left_out", "number_asked_again"):
            self.tell(visit, greet, self.say("ask_number"))
            visit, greet = run.user(self.say("number", x=self.phone), to=team), ""
            self.account = self.phone.replace(" ", "") if fault == "account_left_out" else self.account
        getattr(self, team)(visit, matter, greet)
        if not fault and self.hard("second_matter", 0.05):
            matter = self.matter(rng.choice(others), rng.randrange(2))
            visit = run.user(join(self.say("more"), self.complaint(matter)), to=team)
            getattr(self, matter.team)(self.onward(visit, matter), matter, "")

    def quotes(self, matter: Matter) -> dict[Wish, str]:
        """The very words in which the customer put each wish."""
        heard = " ".join(self.run.transcript)
        wordings = {wish: wish.texts[self.lang].split(" # ")[0].strip("<>").split("|") for wish in matter.wishes}
        return {wish: next(words for words in options if words in heard) for wish, options in wordings.items()}

    def onward(self, visit: Visit, matter: Matter) -> Visit:
        self.stated = {}
        note = self.summary(matter, False)
        lang = EN if re.search("Spanish|German", note) else self.lang
        return visit.transfer(matter.team, f"{self.say('onward', lang)}\n{note}")


def join(*parts: str) -> str:
    return " ".join(part.strip() for part in parts if part)


def play(run: Run) -> None:
    Session(run).play()
