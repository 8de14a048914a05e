"""Changes to a schema that leave its answers as they were."""

# ruff: noqa: E501

import random
import re
from copy import deepcopy

from onefold_common.words import words
from tests.analyzer.synthetic import parse

LANGUAGES = ("it", "es", "de", "fr", "pt")
# English, then each of LANGUAGES. A slash gives the plural.
_DICTIONARY = """
customer cliente/clienti cliente/clientes kunde/kunden client/clients cliente/clientes
user utente/utenti usuario/usuarios benutzer/benutzer utilisateur/utilisateurs usuário/usuários
member socio/soci miembro/miembros mitglied/mitglieder adhérent/adhérents membro/membros
contact contatto/contatti contacto/contactos kontakt/kontakte contact/contacts contato/contatos
student studente/studenti alumno/alumnos schüler/schüler étudiant/étudiants aluno/alunos
patient paziente/pazienti paciente/pacientes patient/patienten patient/patients paciente/pacientes
rider passeggero/passeggeri pasajero/pasajeros fahrgast/fahrgäste passager/passagers passageiro/passageiros
driver autista/autisti conductor/conductores fahrer/fahrer chauffeur/chauffeurs motorista/motoristas
employee dipendente/dipendenti empleado/empleados mitarbeiter/mitarbeiter employé/employés funcionário/funcionários
trainer istruttore/istruttori entrenador/entrenadores trainer/trainer entraîneur/entraîneurs treinador/treinadores
lecturer docente/docenti profesor/profesores dozent/dozenten enseignant/enseignants professor/professores
order ordine/ordini pedido/pedidos bestellung/bestellungen commande/commandes pedido/pedidos
payment pagamento/pagamenti pago/pagos zahlung/zahlungen paiement/paiements pagamento/pagamentos
invoice fattura/fatture factura/facturas rechnung/rechnungen facture/factures fatura/faturas
trip corsa/corse viaje/viajes fahrt/fahrten trajet/trajets viagem/viagens
call chiamata/chiamate llamada/llamadas anruf/anrufe appel/appels ligação/ligações
event evento/eventi evento/eventos ereignis/ereignisse événement/événements evento/eventos
product prodotto/prodotti producto/productos produkt/produkte produit/produits produto/produtos
item riga/righe línea/líneas position/positionen ligne/lignes item/itens
course corso/corsi curso/cursos kurs/kurse cours/cours curso/cursos
class lezione/lezioni clase/clases stunde/stunden séance/séances aula/aulas
plan piano/piani tarifa/tarifas tarif/tarife formule/formules plano/planos
office ufficio/uffici oficina/oficinas büro/büros bureau/bureaux escritório/escritórios
warehouse magazzino/magazzini almacén/almacenes lager/lager entrepôt/entrepôts armazém/armazéns
vehicle veicolo/veicoli vehículo/vehículos fahrzeug/fahrzeuge véhicule/véhicules veículo/veículos
id codice código nr identifiant código
number numero número nummer numéro número
email posta correo mail courriel email
phone telefono teléfono telefon téléphone telefone
mobile cellulare móvil handy portable celular
name nome nombre name nom nome
date data fecha datum date data
at il el am le em
created creato creado erstellt créé criado
updated aggiornato actualizado geändert modifié atualizado
shipped spedito enviado versandt expédié enviado
returned reso devuelto zurückgegeben retourné devolvido
required richiesta requerida gewünscht requise exigida
amount importo importe betrag montant valor
total totale total summe total total
price prezzo precio preis prix preço
status stato estado status statut situação
guardian tutore tutor erziehungsberechtigter tuteur responsável
recipient destinatario destinatario empfänger destinataire destinatário
purchaser acquirente comprador käufer acheteur comprador
agent agente agente betreuer conseiller agente
"""


def translated(language):
    """A renaming of every word in the dictionary, in that language's word order."""
    at, entries = LANGUAGES.index(language) + 1, {}
    for line in _DICTIONARY.strip().splitlines():
        english, forms = line.split()[0], line.split()[at].split("/")
        entries[english] = forms[0]
        entries[english + ("es" if english.endswith("s") else "s")] = forms[-1]

    def translate(name):
        said = list(words(name))
        if language != "de" and said[-1] not in ("at", "on", "by"):
            said.reverse()
        return "_".join(entries.get(word, word) for word in said)

    return lambda table, column=None: ".".join(map(translate, (column or table).split(".")))


def meaningless(tables):
    """A renaming to t1, t2… and c1, c2…"""
    numbers = {name: at for at, name in enumerate(sorted(tables, key=lambda name: name[::-1]), 1)}

    def rename(table, column=None):
        return (
            f"c{list(tables[table].columns).index(column) + 1}" if column else f"t{numbers[table]}"
        )

    return rename


def retyped(tables, seed):
    """Foreign keys that are numbers become text or floats."""
    tables, rng = deepcopy(tables), random.Random(seed)
    for table in tables.values():
        for column in table.columns.values():
            if column.generator in ("ref", "one", "other") and not column.modifiers:
                parent, key = column.arguments[0].split(".", 1)
                if tables[parent].columns[key].generator in ("seq", "big"):
                    column.modifiers.append(rng.choice(["text", "float"]))
    return tables


def with_decoys(tables):
    """Every table gains columns that overlap the people's keys, or hold other people's addresses."""
    tables = deepcopy(tables)
    people = next(table for table in tables.values() if table.types == ["user"])
    key = next(c for c in people.columns.values() if re.fullmatch(r"person\d", c.group or ""))
    decoys = parse(f"""
zones {people.rows} unused
  id:seq label:words
any 0 hidden
  zone_id:ref(zones.id) batch_no:int(1,{people.rows}) num:seq points:int(1,{people.rows})
  rep_email:pick(a.neri@firm.example,b.roth@firm.example) trace_id:uuid
  referrer_id:other({people.name}.{key.name.replace(" ", "~")})|null60""")
    for table in tables.values():
        if table.types != ["hidden"]:
            table.columns |= deepcopy(decoys["any"].columns)
    return tables | {"zones": decoys["zones"]}
